package tour

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

const (
	// maxStretch is how much taller the window may be made for a page that scrolls inside a box.
	maxStretch = 15_000
	maxPatches = 40
	// patchHeight cuts a tall frame into parts that the browser can paint.
	patchHeight = 2000
)

// survey is what a picture of the page must allow for.
type survey struct {
	// Icons are the icons that the document names.
	Icons []string
	// Hidden is how many pixels of the page's main box are scrolled out of sight.
	Hidden int
	// Foreign are the frames of other origins outside the window, as left, top, right and bottom.
	Foreign [][4]int
}

func (t *Tour) survey(ctx context.Context) (found survey) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if frames := t.Tab.Frames(); len(frames) > 0 {
		_ = frames[0].Call(ctx, &found, "befund.survey")
	}
	for _, icon := range found.Icons {
		t.seen.icons[icon] = true
	}
	return found
}

// picture also returns the snapshot that fits it, which is a new one if the window had to be stretched.
func (t *Tour) picture(ctx context.Context, snapshot browser.Snapshot) (browser.Picture, browser.Snapshot) {
	if t.Tab.Location().MIME == "application/pdf" {
		t.awaitViewer(t.budget.Work)
	}
	page := t.survey(ctx)
	if page.Hidden > 0 && t.Tab.Stretch(ctx, min(page.Hidden, maxStretch)) == nil {
		defer func() { _ = t.Tab.Stretch(ctx, 0) }()
		t.Note(words.New("browser.stretched"))
		if page.Hidden > maxStretch {
			t.Lacks(words.New("browser.box_cut", words.Count("limit", maxStretch)))
		}
		_ = t.settle(t.budget.Work, briefly)
		page = t.survey(ctx)
		snapshot, _ = t.Tab.Snapshot(ctx) // no layout is better than one that does not fit
	}
	picture, err := t.Tab.Screenshot(ctx)
	if err == nil {
		err = t.addFrames(ctx, picture, page.Foreign)
	}
	if err != nil {
		t.Lacks(words.New("browser.no_picture", words.Cause(err)))
	}
	if picture.Height > browser.MaxHeight {
		t.Lacks(words.New("browser.too_tall", words.Count("size", picture.Height), words.Count("limit", browser.MaxHeight)))
	}
	if picture.Width > browser.MaxWidth {
		t.warn(words.New("browser.too_wide", words.Count("size", picture.Width), words.Count("limit", browser.MaxWidth)))
	}
	return picture, snapshot
}

// addFrames fills in the frames of other origins, which the browser paints only while they are in the window.
func (t *Tour) addFrames(ctx context.Context, picture browser.Picture, foreign [][4]int) error {
	shown := image.Rect(0, 0, min(picture.Width, browser.MaxWidth), min(picture.Height, browser.MaxHeight))
	var parts []image.Rectangle
	for _, f := range foreign {
		for r := image.Rect(f[0], f[1], f[2], f[3]).Intersect(shown); !r.Empty() && len(parts) <= maxPatches; r.Min.Y += patchHeight {
			parts = append(parts, image.Rect(r.Min.X, r.Min.Y, r.Max.X, min(r.Max.Y, r.Min.Y+patchHeight)))
		}
	}
	frames := t.Tab.Frames()
	if len(parts) == 0 || len(frames) == 0 {
		return nil
	}
	if len(parts) > maxPatches {
		parts = parts[:maxPatches]
		t.Lacks(words.New("browser.frames_left", words.Count("limit", maxPatches)))
	}
	t.Act("scroll", visit.ByBefund, words.New("capture.act.frames"))
	t.Note(words.New("browser.frames_added"))
	defer ask[struct{}](ctx, frames[0], "befund.comeBack")
	var patches []browser.Patch
	for _, part := range parts {
		ask[struct{}](ctx, frames[0], "befund.glanceAt", part.Min.X, part.Min.Y)
		patch, err := t.Tab.Part(ctx, part)
		if err != nil {
			return err
		}
		patches = append(patches, patch)
	}
	return t.Tab.Paste(picture, patches)
}

// awaitViewer waits for the browser's PDF viewer, which gives no signal, until it shows a page and stands still.
func (t *Tour) awaitViewer(ctx context.Context) {
	t.Note(words.New("browser.pdf"))
	var before []byte
	for began := time.Now(); time.Since(began) < 10*time.Second; time.Sleep(200 * time.Millisecond) {
		picture, err := t.Tab.Screenshot(ctx)
		if err != nil || len(picture.Tiles) == 0 {
			return
		}
		now := picture.Tiles[0].PNG
		if bytes.Equal(now, before) && showsPage(now) {
			return
		}
		before = now
	}
}

// showsPage reports whether something stands out from the viewer's dark ground, below its toolbar.
func showsPage(screenshot []byte) bool {
	picture, err := png.Decode(bytes.NewReader(screenshot))
	if err != nil {
		return false
	}
	size := picture.Bounds().Size()
	dark, light := false, false
	for x := range size.X {
		c, _ := color.RGBAModel.Convert(picture.At(x, size.Y/5)).(color.RGBA)
		bright := max(c.R, c.G, c.B) > 128
		dark, light = dark || !bright, light || bright && x > size.X/2
	}
	return dark && light
}
