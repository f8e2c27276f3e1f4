package coherence

import (
	"context"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// Judge finds the elements of the page whose root is given, and judges each against the root's capture time. It
// reads the markup and the stylesheets, frames included; asked adds what a browser requested, in that order, and may be nil.
// Redirects that lead to the root are the caller's to follow.
func Judge(ctx context.Context, r evidence.Reader, root evidence.Capture, asked []Request) (*Page, error) {
	return Reconstruct(ctx, r, root, asked, nil)
}

// Reconstruct is [Judge] with the chosen captures in place of the nearest ones of their URLs. Given each element's
// Better capture, it judges the best-supported reconstruction of the page.
func Reconstruct(ctx context.Context, r evidence.Reader, root evidence.Capture, asked []Request, chosen []evidence.Capture) (*Page, error) {
	if !pick.Readable(root) {
		return nil, words.Error("coherence.no_root", words.Text("capture", root.ID))
	}
	j := &judge{
		reader: r, served: pick.Preferring(r, chosen), root: root, replies: map[string]*reply{}, known: map[pick.Request]*element{},
		page: &Page{Rules: Rules, Root: root, Elements: []Element{}, Warnings: []Warning{}, Complete: true},
	}
	var err error
	if j.rootReply, err = j.reply(ctx, root); err != nil {
		return nil, err
	}
	j.checkRoot()
	if j.page.HTML = j.rootReply.format.IsHTML(); j.page.HTML {
		j.page.Observed = len(asked) > 0
		if err := j.search(ctx, asked); err != nil {
			return nil, err
		}
	}
	j.sumUp()
	return j.page, nil
}

// judge is the state of one call of Judge.
type judge struct {
	// served has the captures that may answer a request, and reader all that bear on a verdict.
	reader, served evidence.Reader
	root           evidence.Capture
	rootReply      *reply
	page           *Page
	// elements grows as documents are searched. The first judged of them have their verdict.
	elements []*element
	judged   int
	// known has the elements by their request, with the URL in normal form.
	known   map[pick.Request]*element
	replies map[string]*reply
}

// element is an Element with what is needed only while judging.
type element struct {
	Element
	request   pick.Request
	route     *pick.Route
	integrity string
	// parent is the frame or stylesheet that names it, or nil. Charset is that of whatever names it.
	parent  *element
	charset string
	depth   int
	// clockDecides is true if a clock that is off could change the state. OtherURL is true where the capture's
	// URL may name another file.
	clockDecides, otherURL bool
}

func (e *element) note(m evidence.Message) { e.Notes = append(e.Notes, m) }

func (j *judge) warn(kind string, prominent bool, m evidence.Message) {
	j.page.Warnings = append(j.page.Warnings, Warning{kind, prominent, m})
}

func (j *judge) sumUp() {
	p := j.page
	p.Counts, p.Earliest, p.Latest = map[State]int{}, j.root.Captured, j.root.Captured
	for _, s := range States() {
		p.Counts[s] = 0
	}
	for _, e := range j.elements {
		p.Counts[e.State]++
		p.Complete = p.Complete && e.State != Missing && !e.Partial
		if e.State == Missing {
			j.sumUpMissing(e)
		} else {
			p.State, p.Strict = worse(p.State, e.State), worse(p.Strict, e.Strict)
			p.Earliest, p.Latest = earlier(p.Earliest, *e.Captured), later(p.Latest, *e.Captured)
		}
		p.Elements = append(p.Elements, e.Element)
	}
	p.SpreadSeconds = seconds(p.Earliest, p.Latest)
	j.warnOfEach("element-clock", true, "coherence.warn_clock", func(e *element) bool { return e.clockDecides })
	j.warnOfEach("element-partial", false, "coherence.warn_partial", func(e *element) bool { return e.Partial })
	j.warnOfEach("other-url", false, "coherence.warn_other_url", func(e *element) bool { return e.otherURL })
	j.warnOfEach("late-code", false, "coherence.warn_late", func(e *element) bool { return e.Late && e.Rule == "bracket" })
	j.warnOfEach("requested-code", true, "coherence.warn_on_request", func(e *element) bool { return e.OnRequest })
}

func (j *judge) sumUpMissing(e *element) {
	switch {
	case e.Asked:
		j.page.MissingAsked++
	case j.page.Observed:
		e.note(words.New("coherence.not_asked"))
	}
}

func (j *judge) warnOfEach(kind string, prominent bool, id string, concerns func(*element) bool) {
	count := 0
	for _, e := range j.elements {
		if concerns(e) {
			count++
		}
	}
	if count > 0 {
		j.warn(kind, prominent, words.New(id, words.Count("count", count)))
	}
}

// checkRoot warns of all that casts doubt on the root, since every verdict rests on it.
func (j *judge) checkRoot() {
	root, r := j.root, j.rootReply
	if root.Status >= 300 {
		j.warn("root-status", true, words.New("coherence.warn_root_status", words.Count("status", root.Status)))
	}
	if r.partial() {
		j.page.Complete = false
		j.warn("root-partial", true, words.New("coherence.warn_root_partial"))
	}
	captured := words.Time("captured", root.Captured)
	switch date, gap := words.Time("date", r.date), words.Span("gap", r.offset); {
	case r.offset > pick.Visit:
		j.warn("root-date", true, words.New("coherence.warn_root_date_later", captured, date, gap))
	case r.offset < -pick.Visit:
		j.warn("root-date", true, words.New("coherence.warn_root_date_earlier", captured, date, gap))
	}
	if gap := r.modified.Sub(root.Captured); gap > pick.Visit {
		j.warn("root-modified", true, words.New("coherence.warn_root_modified", captured, words.Time("modified", r.modified), words.Span("gap", gap)))
	}
	if r.age > pick.Visit {
		j.warn("root-cached", false, words.New("coherence.warn_root_cached", words.Span("age", r.age)))
	}
	if root.Revisit && !root.OriginalCaptured.IsZero() {
		j.warn("root-revisit", false, words.New("coherence.warn_root_revisit", words.Time("original", root.OriginalCaptured)))
	}
}

// unsearched records that a document's elements are unknown.
func (j *judge) unsearched(url string, cause error) {
	j.page.Complete = false
	j.warn("unsearched", true, words.New("coherence.warn_unsearched", words.Text("url", url), words.Cause(cause)))
}

// searchable reports whether a browser would take further elements from e.
func (e *element) searchable(format markup.Format) bool {
	switch markup.Kind(e.Kind) {
	case markup.Stylesheet:
		return format != markup.Binary
	case markup.Frame, markup.Object:
		return format.IsHTML() || format == markup.SVG
	}
	return false
}

func worse(a, b State) State {
	if b.worseThan(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// seconds returns to minus from, such that milliseconds print as three decimals.
func seconds(from, to time.Time) float64 {
	return float64(to.UnixMicro()-from.UnixMicro()) / 1e6
}
