package trustlist

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/pdf/pdftest"
	"github.com/befund/befund/internal/trustlist/listtest"
	"github.com/befund/befund/internal/words"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func operator(t *testing.T, name, kind string) *listtest.Operator {
	pdftest.Find(t, "xmlsec1")
	return must(listtest.NewOperator(t.TempDir(), name, kind))
}

func national(o *listtest.Operator, services int) listtest.List {
	entry := listtest.Service(o.Certificate, listtest.State{Kind: "TSA/QTST", Status: "granted", Since: time.Unix(0, 0)})
	return listtest.List{Territory: "AT", Entries: slices.Repeat([]string{entry}, services)}
}

const exclusive, inclusive = "http://www.w3.org/2001/10/xml-exc-c14n#", "http://www.w3.org/TR/2001/REC-xml-c14n-20010315"

func TestReadsWhatXmlsecSigns(t *testing.T) {
	withRSA, withEC := operator(t, "a", "rsa"), operator(t, "b", "ec")
	for name, data := range map[string][]byte{
		"RSA":         must(withRSA.Sign(national(withRSA, 300))),
		"ECDSA":       must(withEC.Sign(national(withEC, 300))),
		"SHA-512":     must(withRSA.Sign(national(withRSA, 300), "sha256", "sha512")),
		"by Id":       must(withEC.Sign(national(withEC, 300), `URI=""`, `URI="#list"`)),
		"inclusive":   must(withEC.Sign(national(withEC, 300), exclusive, inclusive)),
		"style sheet": must(withEC.Sign(national(withEC, 300), "?>", `?><?xml-stylesheet href="a.xsl"?>`)),
		"CR and BOM":  append([]byte("\ufeff"), bytes.ReplaceAll(must(withEC.Sign(national(withEC, 300), "Test Provider", "Test&#13;\n<![CDATA[Provider]]>")), []byte("\n"), []byte("\r\n"))...),
	} {
		l, err := Read(data)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if s := l.Services; l.Territory != "AT" || l.Sequence != 7 || len(s) != 300 || s[0].Name != "Test & Time" || s[0].Provider != "Test Provider" {
			t.Errorf("%s: got %s no. %d with %d services", name, l.Territory, l.Sequence, len(s))
		}
	}
}

func TestPSS(t *testing.T) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	signature := must(rsa.SignPSS(rand.Reader, key, crypto.SHA256, sum(crypto.SHA256, []byte("a")), &rsa.PSSOptions{SaltLength: 32}))
	m, c := methods["http://www.w3.org/2007/05/xmldsig-more#sha256-rsa-MGF1"], &x509.Certificate{PublicKey: key.Public()}
	if !m.verifies(c, []byte("a"), signature) || m.verifies(c, []byte("b"), signature) {
		t.Error("RSA-PSS is misjudged")
	}
}

func TestRefusals(t *testing.T) {
	o := operator(t, "a", "rsa")
	good := string(must(o.Sign(national(o, 1))))
	body := good[strings.Index(good, "<TrustServiceStatusList"):]
	signature := good[strings.Index(good, "<ds:Signature "):strings.Index(good, "</TrustServiceStatusList>")]
	forged := strings.Replace(good, ">AT<", ">DE<", 1)
	old := national(o, 1)
	old.Issued = time.Now().AddDate(-1, 0, 0)
	for _, c := range [][2]string{
		{"trust.list_foreign", ""},
		{"trust.list_foreign", "<html/>"},
		{"trust.list_foreign", good + body},
		{"trust.list_foreign", string(must(o.Sign(national(o, 1), "EUgeneric", "other")))},
		{"trust.list_not_xml", good[:len(good)/2]},
		{"trust.list_doctype", `<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>` + body},
		{"trust.list_too_complex", strings.Repeat("<a>", 1000)},
		{"stamp.too_large", strings.Repeat(" ", MaxSize+1)},
		{"trust.list_unsigned", strings.Replace(good, signature, "", 1)},
		{"trust.list_unsigned", strings.Replace(good, signature, signature+signature, 1)},
		{"trust.list_altered", forged},
		{"trust.list_altered", strings.Replace(good, "<ds:SignedInfo>", "<ds:SignedInfo> ", 1)},
		// The signed list is wrapped inside the signature of a forged one.
		{"trust.list_altered", strings.Replace(forged, "</ds:Signature>", "<ds:Object>"+body+"</ds:Object></ds:Signature>", 1)},
		{"trust.list_partly_signed", string(must(o.Sign(national(o, 1), `URI=""`, `URI="#scheme"`)))},
		{"trust.list_algorithm", string(must(o.Sign(national(o, 1), "2001/04/xmlenc#sha256", "2000/09/xmldsig#sha1")))},
		{"trust.list_date", string(must(o.Sign(national(o, 1), "1970-", "soon-")))},
		{"trust.list_signer_lapsed", string(must(o.Sign(old)))},
	} {
		if _, err := Read([]byte(c[1])); err == nil || words.Of(err).ID != c[0] {
			t.Errorf("got %v, want %s", err, c[0])
		}
	}
	smuggled := "<ds:Object><TrustServiceProviderList>" + national(o, 1).Entries[0] + "</TrustServiceProviderList></ds:Object></ds:Signature>"
	if l := must(Read([]byte(strings.Replace(good, "</ds:Signature>", smuggled, 1)))); len(l.Services) != 1 {
		t.Error("a service inside the signature, which nothing covers, was read")
	}
}

func TestWhoVouches(t *testing.T) {
	commission, austria := operator(t, "commission", "ec"), operator(t, "austria", "ec")
	read := func(o *listtest.Operator, l listtest.List) *List { return must(Read(must(o.Sign(l)))) }
	pointer := []string{listtest.Pointer("AT", "http://at.invalid/", austria.Certificate)}
	top, own := read(commission, listtest.List{Territory: "EU", Entries: pointer}), read(austria, listtest.List{Territory: "EU", Entries: pointer})
	dropped := read(commission, listtest.List{Territory: "EU", Issued: time.Now().Add(time.Hour)})
	at, newer := read(austria, listtest.List{Territory: "AT"}), read(austria, listtest.List{Territory: "AT", Issued: time.Now().Add(time.Hour)})
	foreign := read(austria, listtest.List{Territory: "DE"})
	for name, c := range map[string]struct{ given, want []*List }{
		"appointed":         {[]*List{at, top}, []*List{top, at}},
		"the newest":        {[]*List{newer, at, top}, []*List{top, newer}},
		"on its own word":   {[]*List{at, own}, nil},
		"another's country": {[]*List{top, foreign}, []*List{top}},
		"no longer named":   {[]*List{dropped, top, at}, []*List{dropped}},
	} {
		if got := Vouched(c.given, []*x509.Certificate{commission.Certificate}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %d lists, not those wanted", name, len(got))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`<TrustServiceStatusList><Signature xmlns="http://www.w3.org/2000/09/xmldsig#"><SignedInfo><CanonicalizationMethod Algorithm="` + exclusive +
		`"/><SignatureMethod Algorithm="http://www.w3.org/2001/04/xmldsig-more#rsa-sha256"/></SignedInfo><SignatureValue/></Signature></TrustServiceStatusList>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Read(data); err == nil {
			t.Error("a list was accepted that nobody signed")
		}
	})
}
