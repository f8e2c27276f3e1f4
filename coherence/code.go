package coherence

import (
	"regexp"
	"slices"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// lateCode is how long after the root the first capture of a script or stylesheet is pointed out.
const lateCode = 30 * 24 * time.Hour

// requestedFile matches the Internet Archive's names for the files of Save Page Now and its forerunner.
var requestedFile = regexp.MustCompile(`(^|/)(spn2?|liveweb|live)-`)

// flagCode points out code that may have been planted: whoever controls a URL that was never archived can supply it
// later, with any Last-Modified.
func (j *judge) flagCode(e *element, c evidence.Capture, h history) {
	isCode := e.Kind == string(markup.Script) || e.Kind == string(markup.Stylesheet)
	if !isCode || e.StrictRule == "integrity-match" || e.StrictRule == "equal-around" {
		return
	}
	first := slices.IndexFunc(h, func(o evidence.Capture) bool { return o.ID == c.ID || hasFile(o) })
	if e.Late = first >= 0 && h[first].Captured.Sub(j.root.Captured) > lateCode; e.Late {
		e.note(words.New("coherence.late"))
	}
	if c.Archived == nil || c.Captured.Sub(j.root.Captured) <= pick.Visit {
		return
	}
	if i := slices.IndexFunc(c.Archived.Files, requestedFile.MatchString); i >= 0 {
		e.OnRequest = true
		e.note(words.New("coherence.on_request", words.Text("file", c.Archived.Files[i])))
	}
}
