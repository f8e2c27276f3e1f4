package tour

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// maxStretch is how much taller the window may be made for a page that scrolls inside a box.
const maxStretch = 15_000

// sight is what the tour remembers of its looks at the page.
type sight struct {
	// content sums up the last view, actions counts what had been done by then, and requests what had been asked for.
	content           [32]byte
	actions, requests int
	closedShadows     bool
	// icons holds the icons that the documents name.
	icons map[string]bool
}

// lookIfChanged takes a view unless the page still is as the last view has it.
func (t *Tour) lookIfChanged(stage string) {
	if len(t.visit.Views) == 0 {
		t.look(visit.First, "")
		return
	}
	if t.actions() == t.seen.actions && t.pageRequests() == t.seen.requests {
		return
	}
	if t.pageRequests() == t.seen.requests {
		if snapshot, err := t.Tab.Snapshot(t.budget.Finish); err == nil && contentOf(snapshot) == t.seen.content {
			return
		}
	}
	t.look(stage, "")
}

func (t *Tour) actions() (n int) {
	t.edit(func(v *visit.Visit) { n = len(v.Actions) })
	return n
}

func (t *Tour) pageRequests() (n int) {
	for _, r := range t.plan.Log.Requests() {
		if r.By == visit.ByPage && !isDefaultIcon(r.URL) {
			n++
		}
	}
	return n
}

func contentOf(s browser.Snapshot) [32]byte {
	return sha256.Sum256(fmt.Append(nil, s.Text, s.Documents))
}

// look adds a view with its text, DOM and screenshot.
func (t *Tour) look(stage, label string) {
	ctx := t.budget.Finish
	requests := t.pageRequests()
	snapshot, err := t.Tab.Snapshot(ctx)
	// A page that navigates at this very moment takes its document away.
	if err != nil && t.settle(t.budget.Work, afterAction) == nil {
		snapshot, err = t.Tab.Snapshot(ctx)
	}
	if err != nil {
		t.Lacks(words.New("browser.no_view", words.Cause(err)))
		return
	}
	at := t.Tab.Location()
	view := visit.View{
		Stage: stage, Label: label, Time: time.Now().UTC(), URL: at.URL, RootURL: at.RootURL, Title: snapshot.Title, After: t.actions(),
	}
	t.seen.content, t.seen.actions, t.seen.requests = contentOf(snapshot), view.After, requests
	t.seen.closedShadows = snapshot.ClosedShadows
	picture := t.picture(ctx)
	view.Width, view.Height = picture.Width, picture.Height
	t.edit(func(v *visit.Visit) {
		v.Views = append(v.Views, view)
		v.Artefacts = append(v.Artefacts, artefacts(stage, snapshot, picture)...)
	})
}

func (t *Tour) picture(ctx context.Context) browser.Picture {
	if hidden := t.survey(); hidden > 0 && t.Tab.Stretch(ctx, min(hidden, maxStretch)) == nil {
		t.Note(words.New("browser.stretched"))
		if hidden > maxStretch {
			t.Lacks(words.New("browser.box_cut", words.Count("limit", maxStretch)))
		}
		_ = t.settle(t.budget.Work, briefly)
		defer func() { _ = t.Tab.Stretch(ctx, 0) }()
	}
	picture, err := t.Tab.Screenshot(ctx)
	if err != nil {
		t.Lacks(words.New("browser.no_picture", words.Cause(err)))
	}
	if picture.Height > browser.MaxHeight {
		t.Lacks(words.New("browser.too_tall", words.Count("size", picture.Height), words.Count("limit", browser.MaxHeight)))
	}
	if picture.Width > browser.MaxWidth {
		t.warn(words.New("browser.too_wide", words.Count("size", picture.Width), words.Count("limit", browser.MaxWidth)))
	}
	return picture
}

// survey notes the page's icons, and returns how many pixels of its main box are scrolled out of sight.
func (t *Tour) survey() int {
	var found struct {
		Icons  []string
		Hidden int
	}
	if frames := t.Tab.Frames(); len(frames) > 0 {
		ctx, cancel := context.WithTimeout(t.budget.Finish, 5*time.Second)
		defer cancel()
		_ = frames[0].Call(ctx, &found, "befund.survey")
	}
	if t.seen.icons == nil {
		t.seen.icons = map[string]bool{}
	}
	for _, icon := range found.Icons {
		t.seen.icons[icon] = true
	}
	return found.Hidden
}

func artefacts(stage string, snapshot browser.Snapshot, picture browser.Picture) []visit.Artefact {
	var list []visit.Artefact
	add := func(name string, a visit.Artefact) {
		a.Name, a.Stage = stage+"-"+name, stage
		list = append(list, a)
	}
	for i, tile := range picture.Tiles {
		add(fmt.Sprintf("screenshot-%d.png", i+1), visit.Artefact{Role: visit.Screenshot, Top: tile.Top, Data: tile.PNG})
	}
	add("text.txt", visit.Artefact{Role: visit.Text, Data: []byte(snapshot.Text)})
	for i, d := range snapshot.Documents {
		if i == 0 {
			add("dom.html", visit.Artefact{Role: visit.DOM, Data: []byte(d.HTML)})
		} else {
			add(fmt.Sprintf("frame-%d.html", i), visit.Artefact{Role: visit.FrameDOM, URL: d.URL, Data: []byte(d.HTML)})
		}
	}
	return list
}
