package browser

import (
	"context"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp/kb"
)

// Point is a place in the window, in CSS pixels.
type Point struct{ X, Y float64 }

// Locate calls a function that returns an element, scrolls that into view and returns its middle. It reports false if
// there is no such element, or if it takes no room.
func (f Frame) Locate(ctx context.Context, function string, args ...any) (Point, bool, error) {
	expression, err := invocation(function, args)
	if err != nil {
		return Point{}, false, err
	}
	element, err := outcome(ctx, post(f.session, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ContextID: f.world}))
	if err != nil || element.ObjectID == "" {
		return Point{}, false, err
	}
	post(f.session, dom.ScrollIntoViewIfNeeded, dom.ScrollIntoViewIfNeededParams{ObjectID: element.ObjectID})
	boxes, err := call(ctx, f.session, dom.GetContentQuads, dom.GetContentQuadsParams{ObjectID: element.ObjectID})
	if err != nil || len(boxes.Quads) == 0 || len(boxes.Quads[0]) < 8 {
		return Point{}, false, err
	}
	q := boxes.Quads[0]
	return Point{(q[0] + q[4]) / 2, (q[1] + q[5]) / 2}, true, nil
}

// Hover moves the mouse.
func (t *Tab) Hover(ctx context.Context, p Point) error {
	return do(ctx, t.window().session, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseMoved", X: p.X, Y: p.Y})
}

// Click moves the mouse, and presses and releases its left button.
func (t *Tab) Click(ctx context.Context, p Point) error {
	if err := t.Hover(ctx, p); err != nil {
		return err
	}
	s := t.window().session
	click := input.DispatchMouseEventParams{Type: "mousePressed", X: p.X, Y: p.Y, Button: "left", ClickCount: 1}
	post(s, input.DispatchMouseEvent, click)
	click.Type = "mouseReleased"
	return do(ctx, s, input.DispatchMouseEvent, click)
}

// Type enters text into the field that has the focus.
func (t *Tab) Type(ctx context.Context, text string) error {
	return do(ctx, t.window().session, input.InsertText, input.InsertTextParams{Text: text})
}

// Keys maps the names of the keys that [Tab.Press] knows to their codes.
var Keys = map[string]string{
	"enter": kb.Enter, "tab": kb.Tab, "escape": kb.Escape, "space": " ", "end": kb.End, "pagedown": kb.PageDown,
	"left": kb.ArrowLeft, "right": kb.ArrowRight, "up": kb.ArrowUp, "down": kb.ArrowDown, "f8": kb.F8,
}

// Press presses and releases one of [Keys].
func (t *Tab) Press(ctx context.Context, key string) error {
	for _, code := range Keys[key] {
		for _, stroke := range kb.Encode(code) {
			if err := do(ctx, t.window().session, input.DispatchKeyEvent, *stroke); err != nil {
				return err
			}
		}
	}
	return nil
}
