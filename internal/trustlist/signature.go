package trustlist

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	_ "crypto/sha512" // registers the hashes below
	"crypto/x509"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"io"
	"math/big"
	"slices"
	"strings"

	"github.com/beevik/etree"
	dsig "github.com/russellhaering/goxmldsig"
	"github.com/russellhaering/goxmldsig/etreeutils"
	"github.com/russellhaering/goxmldsig/types"

	"github.com/befund/befund/internal/words"
)

// MaxSize is the size in bytes of the largest list that is read. Real ones have a few million at most.
const MaxSize = 32 << 20

const (
	maxDepth    = 40
	maxElements = 400_000
	maxNames    = 48 // attributes of one element, and namespace prefixes of the whole list
	maxSigners  = 8
	maxKeyBits  = 16384
)

var digests = map[string]crypto.Hash{
	"http://www.w3.org/2001/04/xmlenc#sha256":       crypto.SHA256,
	"http://www.w3.org/2001/04/xmldsig-more#sha384": crypto.SHA384,
	"http://www.w3.org/2001/04/xmlenc#sha512":       crypto.SHA512,
}

type method struct {
	hash crypto.Hash
	key  x509.PublicKeyAlgorithm
	pss  bool
}

var methods = map[string]method{
	dsig.RSASHA256SignatureMethod:                            {crypto.SHA256, x509.RSA, false},
	dsig.RSASHA384SignatureMethod:                            {crypto.SHA384, x509.RSA, false},
	dsig.RSASHA512SignatureMethod:                            {crypto.SHA512, x509.RSA, false},
	dsig.ECDSASHA256SignatureMethod:                          {crypto.SHA256, x509.ECDSA, false},
	dsig.ECDSASHA384SignatureMethod:                          {crypto.SHA384, x509.ECDSA, false},
	dsig.ECDSASHA512SignatureMethod:                          {crypto.SHA512, x509.ECDSA, false},
	"http://www.w3.org/2007/05/xmldsig-more#sha256-rsa-MGF1": {crypto.SHA256, x509.RSA, true},
	"http://www.w3.org/2007/05/xmldsig-more#sha384-rsa-MGF1": {crypto.SHA384, x509.RSA, true},
	"http://www.w3.org/2007/05/xmldsig-more#sha512-rsa-MGF1": {crypto.SHA512, x509.RSA, true},
}

// checkSignature returns the canonical bytes that the enveloped signature covers, and the certificate that made it.
// The library canonicalises. Its own validator would not do: it stops at 1,000 elements, and knows neither RSA-PSS
// nor XML's form of an ECDSA signature.
func checkSignature(data []byte) (covered []byte, signer *x509.Certificate, err error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if err := screen(data); err != nil {
		return nil, nil, err
	}
	doc := etree.NewDocument()
	if doc.ReadFromBytes(data) != nil || len(doc.ChildElements()) != 1 || doc.Root().Tag != "TrustServiceStatusList" {
		return nil, nil, words.Error("trust.list_foreign")
	}
	signature := onlyChild(doc.Root(), dsig.SignatureTag)
	if signature == nil {
		return nil, nil, words.Error("trust.list_unsigned")
	}
	info, signer, err := signedInfo(signature)
	if err != nil {
		return nil, nil, err
	}
	doc.Root().RemoveChild(signature)
	covered, err = checkReference(doc, info)
	return covered, signer, err
}

// screen refuses what would cost time or memory, before a tree is built. Without a DTD there are no entities to expand.
func screen(data []byte) error {
	if len(data) > MaxSize {
		return words.Error("stamp.too_large", words.Bytes("limit", MaxSize))
	}
	d, prefixes := xml.NewDecoder(bytes.NewReader(data)), map[string]bool{}
	for depth, count := 0, 0; ; count++ {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return words.Error("trust.list_not_xml", words.Text("fault", short(err.Error())))
		}
		attributes := 0
		switch t := token.(type) {
		case xml.Directive:
			return words.Error("trust.list_doctype")
		case xml.EndElement:
			depth--
		case xml.StartElement:
			depth, attributes = depth+1, len(t.Attr)
			for _, a := range t.Attr {
				if a.Name.Space == "xmlns" {
					prefixes[a.Name.Local] = true
				}
			}
		}
		// An element is its two tags, with text inside and behind it.
		if depth > maxDepth || count > 4*maxElements || max(attributes, len(prefixes)) > maxNames {
			return words.Error("trust.list_too_complex")
		}
	}
}

// onlyChild returns nil unless there is exactly one such child, so that two readers cannot pick two different ones.
func onlyChild(parent *etree.Element, tag string) *etree.Element {
	found := slices.DeleteFunc(parent.ChildElements(), func(e *etree.Element) bool {
		return e.Tag != tag || e.NamespaceURI() != dsig.Namespace
	})
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// signedInfo returns what was signed, read back from the very bytes over which the signature was checked.
func signedInfo(signature *etree.Element) (*types.SignedInfo, *x509.Certificate, error) {
	element, value := onlyChild(signature, dsig.SignedInfoTag), onlyChild(signature, dsig.SignatureValueTag)
	if element == nil || value == nil || onlyChild(element, dsig.CanonicalizationMethodTag) == nil {
		return nil, nil, words.Error("trust.list_unsigned")
	}
	how, prefixes := onlyChild(element, dsig.CanonicalizationMethodTag), ""
	if inclusive := how.SelectElement(dsig.InclusiveNamespacesTag); inclusive != nil {
		prefixes = inclusive.SelectAttrValue(dsig.PrefixListAttr, "")
	}
	canonical, err := canonicalise(element, how.SelectAttrValue(dsig.AlgorithmAttr, ""), prefixes)
	if err != nil {
		return nil, nil, err
	}
	var info types.SignedInfo
	if xml.Unmarshal(canonical, &info) != nil {
		return nil, nil, words.Error("trust.list_unsigned")
	}
	m, ok := methods[info.SignatureMethod.Algorithm]
	if !ok {
		return nil, nil, unsupported(info.SignatureMethod.Algorithm)
	}
	offered := signature.FindElements("./KeyInfo/X509Data/X509Certificate")
	failure := words.Error("trust.list_no_signer")
	for _, e := range offered[:min(len(offered), maxSigners)] {
		c, err := x509.ParseCertificate(decode(e.Text()))
		if err != nil || c.PublicKey == nil {
			continue
		}
		if m.verifies(c, canonical, decode(value.Text())) {
			return &info, c, nil
		}
		failure = words.Error("trust.list_altered")
	}
	return nil, nil, failure
}

func (m method) verifies(c *x509.Certificate, message, signature []byte) bool {
	digest := sum(m.hash, message)
	switch key := c.PublicKey.(type) {
	case *rsa.PublicKey:
		if m.key != x509.RSA || key.N.BitLen() > maxKeyBits {
			return false
		}
		if m.pss {
			return rsa.VerifyPSS(key, m.hash, digest, signature, nil) == nil
		}
		return rsa.VerifyPKCS1v15(key, m.hash, digest, signature) == nil
	case *ecdsa.PublicKey:
		r, s := signature[:len(signature)/2], signature[len(signature)/2:]
		return m.key == x509.ECDSA && ecdsa.Verify(key, digest, new(big.Int).SetBytes(r), new(big.Int).SetBytes(s))
	}
	return false
}

// checkReference requires a reference to the whole list. The list is never looked up by an identifier, which is what
// signature wrapping relies on.
func checkReference(doc *etree.Document, info *types.SignedInfo) ([]byte, error) {
	id := doc.Root().SelectAttrValue("Id", "")
	i := slices.IndexFunc(info.References, func(r types.Reference) bool { return r.URI == "" || id != "" && r.URI == "#"+id })
	if i < 0 {
		return nil, words.Error("trust.list_partly_signed")
	}
	reference := info.References[i]
	steps := reference.Transforms.Transforms
	if len(steps) == 0 || len(steps) > 2 || steps[0].Algorithm != dsig.EnvelopedSignatureAltorithmId.String() {
		return nil, words.Error("trust.list_partly_signed")
	}
	algorithm, prefixes := dsig.CanonicalXML10RecAlgorithmId.String(), ""
	if len(steps) == 2 {
		if algorithm = steps[1].Algorithm; steps[1].InclusiveNamespaces != nil {
			prefixes = steps[1].InclusiveNamespaces.PrefixList
		}
	}
	hash, ok := digests[reference.DigestAlgo.Algorithm]
	if !ok {
		return nil, unsupported(reference.DigestAlgo.Algorithm)
	}
	covered, err := canonicalise(doc.Root(), algorithm, prefixes)
	if err != nil {
		return nil, err
	}
	if reference.URI == "" {
		covered = append(instructions(doc), covered...)
	}
	if !bytes.Equal(sum(hash, covered), decode(reference.DigestValue)) {
		return nil, words.Error("trust.list_altered")
	}
	return covered, nil
}

// instructions returns the canonical form of what precedes the root element, such as a style sheet.
func instructions(doc *etree.Document) (canonical []byte) {
	for _, token := range doc.Child[:doc.Root().Index()] {
		if p, ok := token.(*etree.ProcInst); ok && p.Target != "xml" {
			canonical = append(canonical, "<?"+trim(p.Target+" "+p.Inst)+"?>\n"...)
		}
	}
	return canonical
}

func canonicalise(e *etree.Element, algorithm, prefixes string) ([]byte, error) {
	var c dsig.Canonicalizer
	switch dsig.AlgorithmID(algorithm) {
	case dsig.CanonicalXML10ExclusiveAlgorithmId:
		c = dsig.MakeC14N10ExclusiveCanonicalizerWithPrefixList(prefixes)
	case dsig.CanonicalXML10RecAlgorithmId:
		c = dsig.MakeC14N10RecCanonicalizer()
	default:
		return nil, unsupported(algorithm)
	}
	scope, err := etreeutils.NSBuildParentContext(e)
	if err == nil && e.Parent().Parent() != nil {
		e, err = etreeutils.NSDetatch(scope, e)
	}
	var canonical []byte
	if err == nil {
		canonical, err = c.Canonicalize(e)
	}
	if err != nil {
		return nil, words.Error("trust.list_not_xml", words.Text("fault", short(err.Error())))
	}
	return canonical, nil
}

func unsupported(algorithm string) error {
	return words.Error("trust.list_algorithm", words.Text("algorithm", short(algorithm)))
}

func sum(h crypto.Hash, data []byte) []byte {
	w := h.New()
	w.Write(data)
	return w.Sum(nil)
}

// decode returns nil for text that is not base64.
func decode(text string) []byte {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil
	}
	return data
}

func decodeAll(texts []string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, decode(text))
	}
	return all
}
