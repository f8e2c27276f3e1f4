// Package coherence judges whether the elements of a captured page belong to the time of the page itself.
//
// An archived page is put together from files that were captured at different times. [Judge] finds these elements,
// and says for each what the evidence shows about its state when the root was captured. The rules are set out in
// docs/coherence.md.
package coherence

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/befund/befund/evidence"
)

// Rules is the version of the rules. It changes whenever the same captures could get another verdict.
const Rules = "1"

// State is a verdict on one element.
type State string

// The states, from best to worst, and Missing.
const (
	// Coherent means that, on its face, the evidence shows the element in this state at the root's time.
	Coherent State = "coherent"
	// SameVisit means that it was captured within ten minutes of the root, and is shown neither coherent nor violative.
	SameVisit State = "same-visit"
	// PossiblyCoherent means that it may have been in this state at the root's time, but nothing shows that.
	PossiblyCoherent State = "possibly-coherent"
	// ProbablyViolative means that nothing ties this state to the root's time.
	ProbablyViolative State = "probably-violative"
	// Violative means that, on its face, the evidence shows another state at the root's time.
	Violative State = "violative"
	// Missing means that the case holds nothing to judge.
	Missing State = "missing"
)

// States returns all states, from best to worst, and Missing last.
func States() []State {
	return []State{Coherent, SameVisit, PossiblyCoherent, ProbablyViolative, Violative, Missing}
}

func (s State) worseThan(t State) bool { return slices.Index(States(), s) > slices.Index(States(), t) }

// MarshalJSON writes null for the empty state.
func (s State) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(s))
}

// FoundBy says how an element came to be known.
type FoundBy string

// The ways to find an element. What the root's markup and CSS lead to is found by those, even if a browser asked for it.
const (
	ByMarkup FoundBy = "markup"
	ByCSS    FoundBy = "css"
	// ByLoad is a request of the page load in which the root was captured.
	ByLoad FoundBy = "load"
	// ByReplay is a request that the page made when it was replayed.
	ByReplay FoundBy = "replay"
)

// Request is something that the page made a browser ask for.
type Request struct {
	URL string `json:"url"`
	// Method is GET if empty.
	Method     string `json:"method,omitempty"`
	BodySHA256 string `json:"body_sha256,omitempty"`
	// By is ByLoad or ByReplay.
	By FoundBy `json:"by"`
	// Kind is the browser's word for what it wanted, such as "image", "script", "document" or "xhr".
	Kind string `json:"kind,omitempty"`
}

// Element is one file that a page needs, with the verdict on it.
type Element struct {
	// URL is resolved, and otherwise as the page names it.
	URL string `json:"url"`
	// Method is empty for GET.
	Method string `json:"method,omitempty"`
	// Kind is image, icon, stylesheet, script, font, frame, object, media, track, fetch or other.
	Kind    string  `json:"kind"`
	FoundBy FoundBy `json:"found_by"`
	// FoundIn is the URL of the document or stylesheet that first names it. It is empty if only a browser asked.
	FoundIn string `json:"found_in,omitempty"`
	// Asked is true if a browser asked for it. It says nothing unless the page is Observed.
	Asked bool `json:"asked"`

	// Capture is what replay serves for URL, after Redirects. A missing element may have one, such as a 404.
	Capture   *evidence.Capture  `json:"capture,omitempty"`
	Redirects []evidence.Capture `json:"redirects,omitempty"`
	// Captured is the capture's time, and DeltaSeconds is that minus the root's. Both are nil for a missing element.
	Captured     *time.Time `json:"captured"`
	DeltaSeconds *float64   `json:"delta_seconds"`
	// LastModified and ServerDate are what the origin's Last-Modified and Date headers state, credible or not.
	LastModified time.Time `json:"last_modified,omitzero"`
	ServerDate   time.Time `json:"server_date,omitzero"`
	// Partial is true if the body is truncated or damaged.
	Partial bool `json:"partial,omitempty"`

	State State `json:"state"`
	// Rule is the code of the rule that gave State, as listed in docs/coherence.md.
	Rule   string           `json:"rule"`
	Reason evidence.Message `json:"reason"`
	// Strict and StrictRule are the verdict without the allowances for the root's own page load and the same visit.
	Strict     State  `json:"strict_state"`
	StrictRule string `json:"strict_rule"`
	// Notes qualify the reason, and belong wherever it is shown.
	Notes []evidence.Message `json:"notes,omitempty"`

	// Late is true for a script or stylesheet of which the case knows nothing until more than 30 days after the root,
	// unless the page's own hash vouches for it.
	Late bool `json:"late,omitempty"`
	// OnRequest is true for one captured after the root's visit whose place in the archive points to Save Page Now.
	OnRequest bool `json:"on_request,omitempty"`
	// Better is another capture of it that the evidence ties more closely to the root's time. See [Reconstruct].
	Better *evidence.Capture `json:"better,omitempty"`
}

// InDoubt reports whether the element is present, but nothing reliable ties it to the root's time or visit. That
// includes code which is coherent only by a date that a later holder of its URL could have chosen.
func (e Element) InDoubt() bool {
	return e.State != Missing && (e.State.worseThan(SameVisit) || (e.Late || e.OnRequest) && e.Rule == "bracket")
}

// Delta returns the element's capture time minus the root's, or 0 for a missing element.
func (e Element) Delta() time.Duration {
	if e.DeltaSeconds == nil {
		return 0
	}
	return duration(*e.DeltaSeconds)
}

// Warning is something that a reader must know about the page as a whole.
type Warning struct {
	// Kind is a code listed in docs/coherence.md, such as "root-date".
	Kind string `json:"kind"`
	// Prominent warnings belong beside the answer, on a report's first page.
	Prominent bool             `json:"prominent"`
	Message   evidence.Message `json:"message"`
}

// Page is the finding on a root capture and its elements.
type Page struct {
	// Rules is the version of the rules that were applied.
	Rules string           `json:"rules"`
	Root  evidence.Capture `json:"root"`
	// HTML is false if the root is another kind of file, which has no elements.
	HTML bool `json:"html"`
	// Observed is true if a browser's requests were taken into account.
	Observed bool `json:"observed"`
	// Elements are in the order of their discovery: level by level in document order, then what only a browser asked for.
	Elements []Element `json:"elements"`

	// State and Strict are the worst of the elements present. They are empty if none is.
	State  State `json:"state"`
	Strict State `json:"strict_state"`
	// Complete is true if no element is missing, no body is partial, and all of the page could be searched.
	Complete bool `json:"complete"`
	// Counts has the number of elements for every state.
	Counts map[State]int `json:"counts"`
	// MissingAsked counts the missing elements that a browser asked for.
	MissingAsked int `json:"missing_asked"`
	// Earliest and Latest are capture times, of the root and the elements present. SpreadSeconds lies between them.
	Earliest      time.Time `json:"earliest"`
	Latest        time.Time `json:"latest"`
	SpreadSeconds float64   `json:"spread_seconds"`
	Warnings      []Warning `json:"warnings"`
}

// Spread returns the time between the earliest and the latest capture of the page.
func (p *Page) Spread() time.Duration { return p.Latest.Sub(p.Earliest) }

func duration(seconds float64) time.Duration {
	const limit = 9e9 // a Duration ends at 292 years
	return time.Duration(max(-limit, min(seconds, limit)) * float64(time.Second)).Round(time.Microsecond)
}
