package present

import (
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/bundle"
	"github.com/befund/befund/internal/words"
)

// Exported shows a bundle that was written.
func (p *Printer) Exported(path string, x *bundle.Exported) error {
	head := x.Chain.Head()
	if p.json {
		return p.object(struct {
			Path     string              `json:"path"`
			Bytes    int64               `json:"bytes"`
			Manifest string              `json:"manifest"`
			Case     string              `json:"case"`
			Entries  int                 `json:"entries"`
			Head     string              `json:"head"`
			Files    int                 `json:"files"`
			Captures int                 `json:"captures"`
			Derived  int                 `json:"derived"`
			Withheld []evidence.Withheld `json:"withheld"`
			Warnings []string            `json:"warnings"`
		}{path, x.Bytes, x.Manifest, head.Case, head.Number, head.SHA256, x.Files, x.Captures, x.Derived, list(x.Withheld), p.lang.All(x.Warnings)})
	}
	p.prose("", p.say("bundle.exported", words.Text("path", path), words.Bytes("size", x.Bytes), words.Count("entries", head.Number),
		words.Count("captures", x.Captures), words.Count("derived", x.Derived)))
	p.withheld(x.Withheld)
	p.prose("", p.say("show.head", words.Text("head", head.SHA256)))
	p.prose("", p.say("bundle.fingerprint", words.Text("manifest", x.Manifest)))
	return nil
}

// maxWithheldShown keeps a small part of a large case from flooding the terminal. The JSON has them all.
const maxWithheldShown = 20

func (p *Printer) withheld(files []evidence.Withheld) {
	if len(files) == 0 {
		return
	}
	p.prose("", p.say("bundle.withheld_total", words.Count("count", len(files))))
	for _, w := range files[:min(len(files), maxWithheldShown)] {
		p.prose("- ", bundle.WithheldMessage(w).In(p.lang))
	}
	if more := len(files) - maxWithheldShown; more > 0 {
		p.prose("- ", p.say("bundle.withheld_more", words.Count("count", more)))
	}
}
