package browser

import (
	"context"
	"math"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
)

// The limits of a screenshot, in CSS pixels.
const (
	MaxHeight = 100_000
	MaxWidth  = maxSide
)

// tileHeight is in device pixels. Chromium leaves the end of a much taller picture blank, and reports no error.
const tileHeight = 8000

// Picture is a screenshot of a whole page.
type Picture struct {
	// Width and Height are those of the page, which may be more than the tiles show.
	Width, Height int
	Tiles         []Tile
}

// Tile is a PNG of the page's full width that begins Top CSS pixels down.
type Tile struct {
	Top int
	PNG []byte
}

// Screenshot takes a picture of the whole page. With an error it returns the tiles taken so far.
func (t *Tab) Screenshot(ctx context.Context) (Picture, error) {
	s := t.window().session
	layout, err := call(ctx, s, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return Picture{}, err
	}
	content, window := layout.CSSContentSize, layout.CSSLayoutViewport
	p := Picture{Width: int(math.Ceil(content.Width)), Height: int(math.Ceil(content.Height))}
	beyond := int64(p.Height) > window.ClientHeight || int64(p.Width) > window.ClientWidth
	width, height := min(p.Width, MaxWidth), min(p.Height, MaxHeight)
	step := int(tileHeight / t.opts.Visitor.Viewport.Scale)
	for top := 0; top < height; top += step {
		params := page.CaptureScreenshotParams{Format: "png", OptimizeForSpeed: new(true)}
		if beyond || height > step {
			params.Clip = &page.Viewport{Y: float64(top), Width: float64(width), Height: float64(min(step, height-top)), Scale: 1}
		}
		shot, err := call(ctx, s, page.CaptureScreenshot, params)
		if err != nil {
			return p, err
		}
		p.Tiles = append(p.Tiles, Tile{top, shot.Data})
	}
	return p, nil
}

// Stretch makes the window taller than its set height by the given CSS pixels; 0 restores it.
func (t *Tab) Stretch(ctx context.Context, by int) error {
	size := metrics(t.opts.Visitor.Viewport)
	size.Height += int64(by)
	return do(ctx, t.window().session, emulation.SetDeviceMetricsOverride, size)
}
