// Package visit describes what happened when the browser opened a page, live or in replay. It holds data only.
//
// A Visit is stored as JSON in a case, so a field keeps its name and meaning once released.
package visit

import (
	"slices"
	"time"

	"github.com/befund/befund/internal/words"
)

// Visit is one page load, with all that was done to the page and seen of it.
type Visit struct {
	// URL is the address asked for. RootURL is the address of the response that the page was last built from, after
	// all redirects. FinalURL is what the address bar showed at the end, which a script can change without a request.
	URL      string `json:"url"`
	RootURL  string `json:"root_url,omitempty"`
	FinalURL string `json:"final_url,omitempty"`
	// Status is the HTTP status of the response for RootURL.
	Status int    `json:"status,omitempty"`
	Title  string `json:"title,omitempty"`
	// Load is the name that a live visit's records carry in their field Befund-Load.
	Load    string    `json:"load,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`

	Environment Environment `json:"environment"`
	Conduct     Conduct     `json:"conduct"`
	// Replay is nil for a live visit.
	Replay *Replay `json:"replay,omitempty"`

	// Partial is true if the visit lacks something that the page would have shown. Warnings names the causes.
	Partial bool `json:"partial"`
	// Credentials is true if a password, loaded cookies or an authorization header was used; see [Visit.NeedsMask].
	Credentials bool `json:"credentials"`
	// Warnings belong at the top of a report: why the visit is partial, bad certificates, and signs that a bot check,
	// paywall or error page was saved in place of the content.
	Warnings []words.Message `json:"warnings,omitempty"`
	// Notes belong with the method.
	Notes []words.Message `json:"notes,omitempty"`

	Requests    []Request    `json:"requests"`
	Connections []Connection `json:"connections,omitempty"`
	Actions     []Action     `json:"actions,omitempty"`
	Views       []View       `json:"views,omitempty"`
	Artefacts   []Artefact   `json:"artefacts,omitempty"`

	// Secrets are the passwords and session values that the visit came to know, for making the masked copy.
	Secrets []string `json:"-"`
}

// Environment is the visitor that the site saw.
type Environment struct {
	OS        string `json:"os"`
	Browser   string `json:"browser"`
	UserAgent string `json:"user_agent"`
	// Device is the name of the emulated device, if any.
	Device   string   `json:"device,omitempty"`
	Viewport Viewport `json:"viewport"`
	Language string   `json:"language"`
	TimeZone string   `json:"time_zone"`
	// Proxy is the upstream proxy, without its user name and password.
	Proxy        string `json:"proxy,omitempty"`
	EmptyProfile bool   `json:"empty_profile"`
	Visible      bool   `json:"visible,omitempty"`
	Sandbox      bool   `json:"sandbox"`
}

// Viewport is the window's size in CSS pixels, and the device pixels for each.
type Viewport struct {
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Scale  float64 `json:"scale"`
	Mobile bool    `json:"mobile,omitempty"`
}

// Conduct is what befund was told to do on the page.
type Conduct struct {
	Consent    Consent     `json:"consent"`
	Behaviours []Behaviour `json:"behaviours"`
}

// Consent says what to do with a consent dialog.
type Consent string

// The ways to treat a consent dialog.
const (
	Leave  Consent = "leave"
	Reject Consent = "reject"
	Accept Consent = "accept"
)

// Behaviour is one way of making a page load what it holds back.
type Behaviour string

// The behaviours, in the order in which they run.
const (
	Scroll     Behaviour = "scroll"
	Expand     Behaviour = "expand"
	Hover      Behaviour = "hover"
	Slides     Behaviour = "slides"
	Candidates Behaviour = "candidates"
	Media      Behaviour = "media"
)

// AllBehaviours returns every behaviour.
func AllBehaviours() []Behaviour {
	return []Behaviour{Scroll, Expand, Hover, Slides, Candidates, Media}
}

// Replay discloses what a replay set in place of the real thing.
type Replay struct {
	// Root is the ID of the capture that was rendered.
	Root string `json:"root"`
	// Clock is the time that the page's scripts were told, and Seed the start of their random numbers.
	Clock time.Time `json:"clock"`
	Seed  uint32    `json:"seed"`
}

// Action is one thing done to the page, by befund or by the examiner.
type Action struct {
	Time time.Time `json:"time"`
	// Kind is a word such as open, scroll, click, type, hover, consent, dialog, popup or mark.
	Kind string `json:"kind"`
	By   Actor  `json:"by"`
	// URL is the page's address when the action began.
	URL string `json:"url,omitempty"`
	// Detail says what was done. It never holds a secret.
	Detail words.Message `json:"detail"`
}

// Actor is who caused an action or a request.
type Actor string

// The actors.
const (
	ByPage     Actor = "page"
	ByBrowser  Actor = "browser"
	ByBefund   Actor = "befund"
	BySteps    Actor = "steps"
	ByExaminer Actor = "examiner"
)

// NeedsMask reports whether the visit's records may leave the case only as a masked copy. That includes every
// interactive visit, since an examiner can log in by ways that befund does not see.
func (v *Visit) NeedsMask() bool {
	return v.Credentials || slices.ContainsFunc(v.Actions, func(a Action) bool { return a.By == ByExaminer })
}

// Warn adds a warning, unless the visit has it already.
func (v *Visit) Warn(m words.Message) { v.Warnings = words.AppendNew(v.Warnings, m) }

// Note adds a note, unless the visit has it already.
func (v *Visit) Note(m words.Message) { v.Notes = words.AppendNew(v.Notes, m) }

// Lacks marks the visit as partial for the given cause.
func (v *Visit) Lacks(cause words.Message) {
	v.Partial = true
	v.Warn(cause)
}

// Navigated reports whether a steps file or the examiner acted, so that more than redirects may have led to a page.
func (v *Visit) Navigated() bool {
	return slices.ContainsFunc(v.Actions, func(a Action) bool { return a.By == BySteps || a.By == ByExaminer })
}
