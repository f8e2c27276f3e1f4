package visit

import "time"

// View is the page as it stood at one moment. Its artefacts carry its stage.
type View struct {
	// Stage is one of the constants below, or "mark-1", "mark-2" and so on for a marked page.
	Stage string    `json:"stage"`
	Time  time.Time `json:"time"`
	URL   string    `json:"url"`
	// RootURL is the address of the response that the page was built from.
	RootURL string `json:"root_url,omitempty"`
	Title   string `json:"title,omitempty"`
	// Label is the examiner's name for a marked page.
	Label string `json:"label,omitempty"`
	// After is the number of actions that led here: Actions[:After] is the click path.
	After int `json:"after"`
	// Width and Height are the page's size in CSS pixels.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Layout is that of the screenshot.
	Layout *Layout `json:"layout,omitempty"`
}

// The stages of a visit. Every visit that showed anything has First; the others exist only if the page was changed.
const (
	// First is the page as first shown, before anything was done to it.
	First = "first"
	// BeforeConsent is the page with a consent dialog that came up only after First.
	BeforeConsent = "before-consent"
	// AfterConsent is the page just after a consent dialog was answered.
	AfterConsent = "after-consent"
	// Final is the page after the behaviours.
	Final = "final"
)

// Role says what an artefact is.
type Role string

// The roles.
const (
	// Screenshot is a PNG: the whole page, or one of its tiles from top to bottom.
	Screenshot Role = "screenshot"
	// DOM is the main document as HTML in UTF-8, shadow trees included. FrameDOM is that of one frame.
	DOM      Role = "dom"
	FrameDOM Role = "frame-dom"
	// Text is the rendered text in UTF-8, shadow trees and frames included.
	Text Role = "text"
	// Messages is the log of WebSocket messages, as JSON. It belongs to no view.
	Messages Role = "messages"
)

// Artefact is a file that the browser derived from the page.
type Artefact struct {
	// Name is unique within the visit and safe as the end of a file name, such as "first-screenshot-1.png".
	Name  string `json:"name"`
	Role  Role   `json:"role"`
	Stage string `json:"stage,omitempty"`
	// URL is a frame's address.
	URL string `json:"url,omitempty"`
	// Top is where a tile begins, in CSS pixels.
	Top  int    `json:"top,omitempty"`
	Data []byte `json:"-"`
}

// Of returns the artefacts of one stage and role, in order.
func (v *Visit) Of(stage string, role Role) []Artefact {
	var found []Artefact
	for _, a := range v.Artefacts {
		if a.Stage == stage && a.Role == role {
			found = append(found, a)
		}
	}
	return found
}

// Last returns the latest view, which shows the most. It is the zero View if the visit showed nothing.
func (v *Visit) Last() View {
	if len(v.Views) == 0 {
		return View{}
	}
	return v.Views[len(v.Views)-1]
}

// Screenshots returns the tiles of the latest view.
func (v *Visit) Screenshots() []Artefact { return v.Of(v.Last().Stage, Screenshot) }

// Text returns the rendered text of the latest view.
func (v *Visit) Text() string { return v.TextOf(v.Last().Stage) }

// TextOf returns the rendered text of one stage.
func (v *Visit) TextOf(stage string) string {
	if found := v.Of(stage, Text); len(found) > 0 {
		return string(found[0].Data)
	}
	return ""
}
