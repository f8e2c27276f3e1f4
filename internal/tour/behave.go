package tour

import (
	"context"
	"slices"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// How far the behaviours go on one page.
const (
	maxScrollRounds = 15
	maxExpansions   = 25
	maxHovers       = 30
	maxSlides       = 60
)

// Does reports whether the plan includes a behaviour.
func (t *Tour) Does(b visit.Behaviour) bool { return slices.Contains(t.plan.Conduct.Behaviours, b) }

func (t *Tour) behave(ctx context.Context) error {
	if t.seen.closedShadows {
		_ = t.Tab.RevealShadows(ctx, "befund.addRoot")
	}
	t.eachFrame(ctx, "befund.stay", true)
	defer t.eachFrame(ctx, "befund.stay", false)
	for _, b := range []struct {
		name visit.Behaviour
		run  func(context.Context) error
	}{{visit.Scroll, t.scroll}, {visit.Expand, t.expand}, {visit.Hover, t.hover}, {visit.Slides, t.slides}, {visit.Media, t.play}} {
		if t.Does(b.name) {
			if err := b.run(ctx); err != nil {
				return err
			}
		}
	}
	if t.actions() != t.seen.actions {
		t.eachFrame(ctx, "befund.rewind")
	}
	return context.Cause(ctx)
}

// ask calls a tool in one frame. A frame that has gone, forbids scripts or takes too long simply has no answer.
func ask[T any](ctx context.Context, f browser.Frame, function string, args ...any) T {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var answer T
	_ = f.Call(ctx, &answer, function, args...)
	return answer
}

func (t *Tour) eachFrame(ctx context.Context, function string, args ...any) {
	for _, f := range t.Tab.Frames() {
		ask[struct{}](ctx, f, function, args...)
	}
}

// scroll goes to the end of every document and scrolling box, again and again while they grow.
func (t *Tour) scroll(ctx context.Context) error {
	for range maxScrollRounds {
		began, pixels := time.Now(), 0
		for _, f := range t.Tab.Frames() {
			pixels += ask[int](ctx, f, "befund.scroll", browser.MaxHeight)
		}
		if pixels == 0 {
			return nil
		}
		t.actAt(began, t.Tab.Location().URL, "scroll", visit.ByBefund, words.New("capture.act.scroll", words.Count("pixels", pixels)))
		if err := t.settle(ctx, afterAction); err != nil {
			return err
		}
	}
	t.Lacks(words.New("browser.endless_feed", words.Count("limit", maxScrollRounds)))
	return nil
}

// control is a button that a behaviour found.
type control struct {
	Label string
	// Inert is true if using it can start no request that needs waiting for, as with a details element.
	Inert bool
}

// clickEach clicks what a tool finds, until it finds nothing. It reports whether it stopped at the limit instead.
func (t *Tour) clickEach(ctx context.Context, finder string, limit int, after func(context.Context) error) (bool, error) {
	const maxInert = 200
	clicks, inert := 0, 0
	for _, f := range t.Tab.Frames() {
		for found := ask[*control](ctx, f, finder); found != nil; found = ask[*control](ctx, f, finder) {
			if clicks == limit || inert == maxInert {
				return true, nil
			}
			t.Act("click", visit.ByBefund, words.New("capture.act.click", words.Text("label", found.Label)))
			ask[struct{}](ctx, f, "befund.clickFound")
			if found.Inert {
				inert++
				continue
			}
			clicks++
			if err := after(ctx); err != nil {
				return false, err
			}
		}
	}
	if inert > 0 {
		return false, after(ctx)
	}
	return false, nil
}

func (t *Tour) expand(ctx context.Context) error {
	more, err := t.clickEach(ctx, "befund.findMore", maxExpansions, func(ctx context.Context) error {
		if err := t.settle(ctx, afterAction); err != nil || !t.Does(visit.Scroll) {
			return err
		}
		return t.scroll(ctx)
	})
	if more {
		t.Lacks(words.New("browser.more_left", words.Count("limit", maxExpansions)))
	}
	return err
}

func (t *Tour) slides(ctx context.Context) error {
	more, err := t.clickEach(ctx, "befund.findNext", maxSlides, func(ctx context.Context) error { return t.settle(ctx, briefly) })
	if more {
		t.Lacks(words.New("browser.slides_left", words.Count("limit", maxSlides)))
	}
	return err
}

func (t *Tour) hover(ctx context.Context) error {
	hovered := 0
	for _, f := range t.Tab.Frames() {
		for i, label := range ask[[]string](ctx, f, "befund.findHovers", maxHovers-hovered) {
			point, ok, err := f.Locate(ctx, "befund.hoverTarget", i)
			if err != nil || !ok {
				continue
			}
			hovered++
			t.Act("hover", visit.ByBefund, words.New("capture.act.hover", words.Text("label", label)))
			_ = t.Tab.Hover(ctx, point)
			if err := t.settle(ctx, briefly); err != nil {
				return err
			}
		}
	}
	if hovered == 0 {
		return nil
	}
	if hovered == maxHovers {
		t.Note(words.New("browser.hovers_left", words.Count("limit", maxHovers)))
	}
	_ = t.Tab.Hover(ctx, browser.Point{X: -1, Y: -1})
	return t.settle(ctx, briefly)
}

// play starts the players whose source a script supplies, so that they name their manifests.
func (t *Tour) play(ctx context.Context) error {
	began, started := time.Now(), 0
	for _, f := range t.Tab.Frames() {
		started += ask[int](ctx, f, "befund.play")
	}
	if started == 0 {
		return nil
	}
	t.actAt(began, t.Tab.Location().URL, "play", visit.ByBefund, words.New("capture.act.play", words.Count("count", started)))
	err := t.settle(ctx, briefly)
	t.eachFrame(ctx, "befund.pause")
	return err
}

// Sheet is a style sheet as it was received.
type Sheet struct {
	URL  string `json:"url"`
	Text string `json:"text"`
}

// Candidates returns the URLs that the page would load at another window size or pixel density, and the documents
// behind its viewers. A script may not read another origin's style sheets, so the caller brings them.
func (t *Tour) Candidates(ctx context.Context, sheets []Sheet) []string {
	var urls []string
	for _, f := range t.Tab.Frames() {
		urls = append(urls, ask[[]string](ctx, f, "befund.candidates", sheets)...)
		sheets = nil
	}
	return urls
}

// MediaSources returns the URLs of the page's audio and video files, manifests and subtitles.
func (t *Tour) MediaSources(ctx context.Context) []string {
	var urls []string
	for _, f := range t.Tab.Frames() {
		urls = append(urls, ask[[]string](ctx, f, "befund.mediaSources")...)
	}
	return urls
}
