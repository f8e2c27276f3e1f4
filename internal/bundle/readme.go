package bundle

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/version"
	"github.com/befund/befund/internal/wacz"
	"github.com/befund/befund/internal/words"
)

const (
	readmeWidth = 100
	// maxNamed is how many withheld files the README names. The declaration has them all.
	maxNamed = 50
)

// readme is plain text in which only commands are indented, so that no text from a case can pass for one.
type readme struct {
	strings.Builder
	lang words.Lang
}

func (r *readme) heading(id string) {
	title := r.lang.Say(id)
	fmt.Fprintf(r, "\n%s\n%s\n\n", title, strings.Repeat("=", utf8.RuneCountInString(title)))
}

func (r *readme) say(id string, args ...words.Arg) {
	r.wrap(r.lang.Say(id, args...))
	r.WriteByte('\n')
}

func (r *readme) wrap(text string) {
	column := 0
	for word := range strings.FieldsSeq(document.Spell(text, document.Visible)) {
		n := utf8.RuneCountInString(word)
		if column > 0 && column+1+n > readmeWidth {
			r.WriteByte('\n')
			column = 0
		} else if column > 0 {
			r.WriteByte(' ')
			column++
		}
		r.WriteString(word)
		column += n
	}
	r.WriteByte('\n')
}

// commands hold only names that the chain's own rules allow, none of which a shell reads as anything else.
func (r *readme) commands(lines ...string) {
	r.WriteString("    " + strings.Join(lines, "\n    ") + "\n\n")
}

func (x *exporter) readme(created time.Time) []byte {
	r := &readme{lang: x.options.Lang}
	head, details := x.Chain.Head(), x.Chain.Details()
	r.heading("bundle.readme.title")
	if details.Demonstration {
		r.say("report.demonstration")
	}
	if matter := slices.DeleteFunc([]string{details.Title, details.FileNumber, details.Court}, func(s string) bool { return s == "" }); len(matter) > 0 {
		r.say("bundle.readme.matter", words.Text("matter", strings.Join(matter, "; ")))
	}
	r.say("bundle.readme.intro", words.Text("case", head.Case), words.Time("time", created), words.Text("tool", version.Tool()),
		words.Count("count", head.Number), words.Text("head", head.SHA256))
	for _, part := range []string{"custody", "files", "reports", "derived"} {
		r.wrap("- " + r.lang.Say("bundle.readme.part."+part))
	}

	r.heading("bundle.readme.withheld_title")
	if len(x.Withheld) == 0 {
		r.say("bundle.readme.nothing_withheld")
	} else {
		r.say("bundle.readme.withheld", words.Count("count", len(x.Withheld)))
	}
	for _, w := range x.Withheld[:min(len(x.Withheld), maxNamed)] {
		r.wrap("- " + WithheldMessage(w).In(r.lang))
	}

	r.heading("bundle.readme.check_title")
	r.say("bundle.readme.check_files")
	r.commands("sha256sum -c "+wacz.SumsFile, "sha256sum "+wacz.ManifestFile)
	r.say("bundle.readme.check_chain")
	links := []string{"sha256sum " + head.Path()}
	if head.Number > 1 {
		links = append(links, chainCommand)
	}
	r.commands(links...)
	r.say("bundle.readme.check_listed")
	r.commands(x.listedCommands()...)
	x.stampCommands(r)
	r.say("bundle.readme.check_befund")

	r.heading("bundle.readme.limits_title")
	r.say("bundle.readme.limits")
	return []byte(strings.TrimSpace(strings.ReplaceAll(r.String(), "\n\n\n", "\n\n")) + "\n")
}

// chainCommand has sha256sum check each entry against the hash that the next one holds.
const chainCommand = `awk -F'"' 'FNR == 1 { before = last; last = FILENAME } /^  "previous": / { print $4 "  " before }' custody/[0-9]*[0-9].json | sha256sum -c`

// listedCommands put the moved files back, and have sha256sum check all files against the entries themselves.
func (x *exporter) listedCommands() []string {
	lines := []string{"mkdir -p files"}
	for _, m := range x.declaration.Moved {
		lines = append(lines, "ln -f "+m.To+" "+m.Path)
	}
	check := "sha256sum -c"
	if len(x.Withheld) > 0 {
		check += " --ignore-missing"
	}
	return append(lines, `awk -F'"' '/^      "path": / { path = $4 } /^      "sha256": / { print $4 "  " path }' custody/[0-9]*[0-9].json | `+check)
}

// stampCommands check the oldest stamp and the newest. Each covers all that came before it.
func (x *exporter) stampCommands(r *readme) {
	if x.Pending > 0 {
		r.say("run.pending", words.Count("count", x.Pending))
	}
	if len(x.Stamps) == 0 {
		return
	}
	r.say("bundle.readme.check_stamps")
	first, last := x.Stamps[0].Entry, x.Stamps[len(x.Stamps)-1].Entry
	for _, s := range x.Stamps {
		if s.Entry != first && s.Entry != last {
			continue
		}
		standing, token := "bundle.readme.stamp_trusted", s.File.Path
		if s.SelfIssued {
			standing = "bundle.readme.stamp_self"
		} else if s.Verdict != stamp.Trusted {
			standing = "bundle.readme.stamp_unconfirmed"
		}
		r.say(standing, words.Text("path", token), words.Text("authority", s.Authority), words.Time("time", s.Time))
		// The time is given because a signer's certificate expires long before a case is closed.
		verify := fmt.Sprintf("openssl ts -verify -data %s -in %s -attime %d -CAfile ", evidence.Entry{Number: s.Entry}.Path(), token, s.Time.Unix())
		if len(s.Chain) == 0 || !s.SelfIssued && s.RootSHA256 == "" {
			r.say("bundle.readme.root_lacking", words.Text("command", verify+"root.pem"))
			continue
		}
		root := wacz.CertificatesDir + strings.TrimSuffix(strings.TrimPrefix(token, "custody/"), ".tsr") + ".pem"
		x.certificates = append(x.certificates, certificateFile{root, s.Chain})
		r.commands(verify+root+" -untrusted "+root, "openssl x509 -in "+root+" -noout -subject -fingerprint -sha256")
	}
}

// certificateFile is a signer's chain, which need not be whole in its token.
type certificateFile struct {
	name  string
	chain []*x509.Certificate
}

// pem has the root first, which is the one that openssl x509 shows.
func (f certificateFile) pem() (text []byte) {
	for _, c := range slices.Backward(f.chain) {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw})...)
	}
	return text
}

// WithheldMessage names a withheld file and the reason given.
func WithheldMessage(w evidence.Withheld) words.Message {
	id := "bundle.withheld.not_selected"
	switch w.Reason {
	case wacz.Secret:
		id = "bundle.withheld.secret"
	case wacz.Interrupted:
		id = "bundle.withheld.interrupted"
	}
	return words.New(id, words.Text("path", w.Path), words.Bytes("size", w.Bytes))
}
