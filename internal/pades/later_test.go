package pades

import (
	"bytes"
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/pdftest"
	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/testtsa"
)

type expert struct {
	Signer
	key, certificate string
}

func newExpert(t *testing.T, kind ...string) expert {
	e := expert{key: filepath.Join(t.TempDir(), "key"), certificate: filepath.Join(t.TempDir(), "cert")}
	pdftest.Run(t, "openssl", append([]string{"req", "-x509", "-nodes", "-subj", "/CN=Test", "-addext", "keyUsage=digitalSignature,nonRepudiation",
		"-keyout", e.key, "-out", e.certificate, "-newkey"}, kind...)...)
	pair := must(tls.LoadX509KeyPair(e.certificate, e.key))
	e.Signer = Signer{pair.PrivateKey.(crypto.Signer), []*x509.Certificate{pair.Leaf}}
	return e
}

func storeOf(server *testtsa.Server) (s Store) {
	fetched, _ := (*stamp.Trust)(nil).FetchRevocations(context.Background(), server.Chain(), time.Now(), stamp.Options{Timeout: time.Minute})
	for _, f := range fetched {
		if f.OCSP {
			s.OCSP = append(s.OCSP, f.Data)
		} else {
			s.CRLs = append(s.CRLs, f.Data)
		}
	}
	for _, c := range server.Chain() {
		s.Certificates = append(s.Certificates, c.Raw)
	}
	return s
}

// later describes a file's additions, or gives the ID of what is wrong with them.
func later(file []byte) string {
	f := must(Read(file))
	additions, fault := f.Since(f.FirstEnd())
	if !fault.IsZero() {
		return fault.Args[2].Message.ID + ": " + fault.String()
	}
	var all []string
	for _, a := range additions {
		kind := "data"
		if a.Seal != nil {
			kind = map[bool]string{true: "stamp", false: "signature"}[a.Seal.IsStamp()]
		}
		all = append(all, fmt.Sprint(kind, " ", a.ValidationData, " ", a.Page))
	}
	return strings.Join(all, ", ")
}

func TestOthersAcceptOurSignatureAndStore(t *testing.T) {
	server := testtsa.StartWith(t, testtsa.Options{Revocation: true})
	a := authorityOf(server)
	for _, e := range []expert{newExpert(t, "rsa:2048"), newExpert(t, "ec", "-pkeyopt", "ec_paramgen_curve:P-384")} {
		file := must(storeOf(server).Stamp(must(Sign(report(), e.Signer, time.Now())), a.token))
		f, path := must(Read(file)), pdftest.Write(t, "f.pdf", file)
		if got := later(file); got != "signature 0 0, stamp 7 0" || !a.intact(file) || len(f.Store().All()) != 7 {
			t.Fatal(got)
		}
		s := f.Signatures[0]
		for want, data := range map[stamp.Verdict]io.Reader{stamp.Trusted: s.Covered(), stamp.Invalid: bytes.NewReader(file)} {
			if got := must(stamp.VerifySignature(s.Token, data, must(stamp.LoadTrust(e.certificate)), time.Now())); got.Verdict != want {
				t.Errorf("got %s, want %s: %s", got.Verdict, want, got.Reason)
			}
		}
		pdftest.Run(t, "openssl", "cms", "-verify", "-cades", "-CAfile", e.certificate, "-binary", "-inform", "DER", "-in", pdftest.Write(t, "cms", s.Token),
			"-content", pdftest.Write(t, "data", must(io.ReadAll(s.Covered()))))
		t.Run("pyHanko", func(t *testing.T) {
			got := pyHanko(t, "signatures", path, e.certificate) + pyHanko(t, "strict", path, a.rootFile)
			if want := "True True ENTIRE_REVISION LTA_UPDATES\nTrue True ENTIRE_FILE NONE\n"; got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
		t.Run("pdfcpu", func(t *testing.T) {
			t.Setenv("XDG_CONFIG_HOME", t.TempDir())
			// Offline, it ends with an error for the revocation status that it will not judge.
			got, _ := exec.Command(pdftest.Find(t, "pdfcpu"), "signatures", "validate", "--all", "--full", "--offline", path).CombinedOutput()
			if !regexp.MustCompile(`(?s)(signature: +authenticated\s+Signed content digest: +verified\s+Signature profile: +validated.*){2}`).Match(got) {
				t.Errorf("%s", got)
			}
		})
		if e.Chain[0].PublicKeyAlgorithm == x509.RSA {
			pdftest.Conform(t, file)
		}
	}
}

func TestPyHankoSignsAfterwards(t *testing.T) {
	server := testtsa.StartWith(t, testtsa.Options{Revocation: true})
	stamped, e := must(storeOf(server).Stamp(report(document.Contents{}, document.Heading{Text: "With a link"}), authorityOf(server).token)), newExpert(t, "rsa:2048")
	for want, args := range map[string][]string{
		"stamp 7 0, signature 0 0": {"sign"},
		"stamp 7 0, signature 0 1": {"sign", "300", "50", "550", "120"},
		"pades.update_covers":      {"sign", "0", "0", "595", "842"},
		"stamp 7 0, signature ":    {"archive", server.URL, server.RootFile},
	} {
		path := pdftest.Write(t, "f.pdf", stamped)
		pyHanko(t, slices.Concat(args[:1], []string{path, e.key, e.certificate}, args[1:])...)
		file := must(os.ReadFile(path))
		if got := later(file); !strings.HasPrefix(got, want) || args[0] == "archive" && strings.Count(got, "stamp") != 2 {
			t.Errorf("%v: got %s", args, got)
		}
		s := must(Read(file)).Signatures[0]
		if got := must(stamp.VerifySignature(s.Token, s.Covered(), nil, time.Now())); got.Verdict != stamp.Untrusted || got.Signer != "Test" {
			t.Errorf("%v: %s: %s", args, got.Verdict, got.Reason)
		}
	}
}

// An edit is a revision in the making.
type edit struct {
	*syntax.Writer
	doc                      *syntax.File
	root, page               syntax.Ref
	catalogue, leaf, trailer syntax.Dict
}

// edited appends a revision that adds a certificate, so that it has a fair reason to exist, and makes a change.
func edited(file, certificate []byte, change func(e edit)) []byte {
	doc := must(syntax.Open(file))
	e := edit{Writer: doc.Update(0), doc: doc, root: doc.Trailer["Root"].(syntax.Ref), trailer: nextTrailer(doc)}
	e.catalogue = doc.Dict(e.root)
	e.page, e.leaf = firstPage(doc, e.catalogue)
	Store{Certificates: [][]byte{certificate}}.write(doc, e.Writer, e.catalogue)
	change(e)
	e.Put(e.root, e.catalogue)
	e.Put(e.page, e.leaf)
	return e.Finish(e.trailer)
}

func TestChangesAreRefused(t *testing.T) {
	server := testtsa.Start(t)
	a, certificate := authorityOf(server), server.Chain()[0].Raw
	stamped, text := must(Stamp(report(), a.token)), syntax.Stream{Data: []byte("BT (forged) Tj ET")}
	if got := later(edited(stamped, certificate, func(edit) {})); got != "stamp 0 0, data 1 0" {
		t.Fatal(got)
	}
	form := func(e edit, key syntax.Name, value syntax.Object) {
		d := e.doc.Dict(e.catalogue["AcroForm"])
		d[key] = value
		e.Put(e.catalogue["AcroForm"].(syntax.Ref), d)
	}
	for i, c := range []struct {
		want   string
		change func(e edit)
	}{
		{"rewrites", func(e edit) { e.Put(e.leaf["Contents"].(syntax.Ref), text) }},
		{"rewrites", func(e edit) { e.Put(e.leaf["Resources"].(syntax.Ref), syntax.Dict{}) }},
		{"rewrites", func(e edit) { e.Put(e.catalogue["Pages"].(syntax.Ref), syntax.Dict{"Kids": syntax.Array{}}) }},
		{"rewrites", func(e edit) {
			e.Put(e.leaf["Annots"].(syntax.Array)[0].(syntax.Ref), syntax.Dict{"Subtype": syntax.Name("FreeText")})
		}},
		{"changes", func(e edit) { e.leaf["Contents"] = e.Add(text) }},
		{"changes", func(e edit) { e.leaf["Rotate"] = syntax.Int(90) }},
		{"changes", func(e edit) { delete(e.leaf, "Annots") }},
		{"changes", func(e edit) { e.catalogue["OpenAction"] = syntax.Dict{} }},
		{"changes", func(e edit) { e.Put(e.catalogue["Metadata"].(syntax.Ref), syntax.Stream{Data: []byte("<a>other</a>")}) }},
		{"changes", func(e edit) { e.Put(e.trailer["Info"].(syntax.Ref), syntax.Dict{"Title": syntax.Text("other")}) }},
		{"changes", func(e edit) { e.trailer["Root"] = e.Add(e.catalogue) }},
		{"changes", func(e edit) { e.catalogue["DSS"] = syntax.Dict{"CRLs": syntax.Array{e.Add(text)}} }},
		{"changes", func(e edit) { form(e, "XFA", e.Add(text)) }},
		{"changes", func(e edit) { form(e, "Fields", syntax.Array{}) }},
		{"field", func(e edit) { form(e, "Fields", append(e.leaf["Annots"].(syntax.Array), e.Add(syntax.Dict{}))) }},
		{"annotation", func(e edit) { e.leaf["Annots"] = append(e.leaf["Annots"].(syntax.Array), e.Add(syntax.Dict{})) }},
		{"orphan", func(e edit) { e.Add(text) }},
		{"stray", func(e edit) { e.Data = append(e.Data, "4 0 obj\n<< >>\nendobj\n"...) }},
		{"tangled", func(e edit) { e.Data = append(e.Data, "% 4 0 obj << >> endobj\n"...) }},
		{"tangled", func(e edit) { e.catalogue["Version"] = syntax.Word("/1.7 /Version /1.7") }},
		{"tangled", func(e edit) {
			ref := e.leaf["Contents"].(syntax.Ref)
			e.Put(syntax.Ref{Number: ref.Number, Generation: 1}, e.doc.Resolve(ref))
		}},
	} {
		file := edited(stamped, certificate, c.change)
		variants := [][]byte{file}
		if hidden, err := Stamp(file, a.token); err == nil {
			variants = append(variants, hidden)
		}
		for _, file := range variants {
			if got := later(file); !strings.HasPrefix(got, "pades.update_"+c.want) {
				t.Errorf("change %d: got %s, want %s", i, got, c.want)
			}
		}
	}
	for _, tail := range []string{"\n", "x", "%%EOF\n", string(stamped)} {
		if got := later(append(slices.Clip(stamped), tail...)); !strings.HasPrefix(got, "p") {
			t.Errorf("after %.10q: got %s", tail, got)
		}
	}
}

// What the store shares with a page must not become something that may be rewritten.
func TestStoreCannotAdoptAPartOfThePage(t *testing.T) {
	chain := testtsa.Start(t).Chain()
	adopted := edited(report(), chain[0].Raw, func(e edit) { e.catalogue["DSS"] = syntax.Dict{"VRI": e.page} })
	if got := later(adopted); !strings.HasPrefix(got, "pades.update_") {
		t.Errorf("got %s", got)
	}
	rewritten := edited(adopted, chain[1].Raw, func(e edit) { e.Put(e.leaf["Contents"].(syntax.Ref), syntax.Dict{}) })
	if _, fault := must(Read(rewritten)).Since(int64(len(adopted))); !strings.Contains(fault.String(), "/VRI") {
		t.Errorf("got %q", fault)
	}
}

func TestFileMadeToCostTimeIsRefused(t *testing.T) {
	w, kids := syntax.NewWriter([]byte("%PDF-1.7\n"), 1), syntax.Array{}
	annotations := w.Add(syntax.Array(slices.Repeat([]syntax.Object{syntax.Word("(" + strings.Repeat("a", 1000) + ")")}, 500)))
	for range 5000 {
		kids = append(kids, w.Add(syntax.Dict{"Type": syntax.Name("Page"), "Annots": annotations}))
	}
	base := w.Finish(syntax.Dict{"Root": w.Add(syntax.Dict{"Pages": w.Add(syntax.Dict{"Kids": kids})})})
	if got := later(edited(base, testtsa.Start(t).Chain()[0].Raw, func(edit) {})); !strings.HasPrefix(got, "pdf.too_complex") {
		t.Error(got)
	}
}

func TestDamageToALaterSignatureIsNoticed(t *testing.T) {
	stamped, random := must(Stamp(tiny(), startAuthority(t).token)), rand.New(rand.NewSource(1))
	signed := must(Sign(stamped, newExpert(t, "rsa:2048").Signer, time.Now()))
	sound := func(file []byte) bool {
		f, err := Read(file)
		if err != nil {
			return false
		}
		_, fault := f.Since(int64(len(stamped)))
		return fault.IsZero() && !slices.ContainsFunc(f.Signatures, func(s Seal) bool {
			return len(s.Faults) > 0 || must(stamp.VerifySignature(s.Token, s.Covered(), nil, time.Now())).Verdict == stamp.Invalid
		})
	}
	if !sound(signed) {
		t.Fatal(later(signed))
	}
	for i := len(stamped) + 1; i < len(signed); i++ {
		if signed[i] == '0' && random.Intn(200) > 0 {
			continue
		}
		changed := bytes.Clone(signed)
		if changed[i] ^= byte(1 + random.Intn(255)); sound(changed) || i%8 == 0 && sound(signed[:i]) {
			t.Fatalf("damage at byte %d is not noticed", i)
		}
	}
}

func FuzzSince(f *testing.F) {
	base := tiny()
	f.Add(edited(base, []byte("\x30\x07\x05\x00\x05\x00\x03\x01\x00"), func(edit) {})[len(base):])
	f.Fuzz(func(t *testing.T, tail []byte) {
		file, err := Read(slices.Concat(base, tail))
		if err != nil {
			return
		}
		if additions, fault := file.Since(int64(len(base))); len(tail) > 0 && len(additions) == 0 && fault.IsZero() {
			t.Error("added bytes are neither listed nor refused")
		}
	})
}
