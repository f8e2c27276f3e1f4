package pdf

import "github.com/befund/befund/internal/document"

// All lengths are points.
const (
	marginLeft  = 68 // room for punching
	marginRight = 57
	marginEdge  = 30 // from the paper's top and bottom to the running lines
	gap         = 7  // between paragraphs
	blockGap    = 11 // around tables, boxes and pictures
	hairline    = 0.4
	monoScale   = 0.88 // DejaVu Sans Mono looks larger than the text around it
	smallestPt  = 6    // how far a hash may shrink to stay on one line
)

var (
	ink       = document.RGB(0x1A1D21)
	mutedInk  = document.RGB(0x5B626B)
	accent    = document.RGB(0x1F3A5F)
	ruleInk   = document.RGB(0xC3C8CF)
	frameInk  = document.RGB(0x8A919A)
	paleGrey  = document.RGB(0xF3F4F6)
	paleBlue  = document.RGB(0xEDF2F8)
	paleAmber = document.RGB(0xFDF6E7)
	white     = document.RGB(0xFFFFFF)
	green     = document.RGB(0x2A7346)
	amber     = document.RGB(0xA86A00)
	red       = document.RGB(0xA8261F)

	addedFill   = document.RGB(0xFFEE8C)
	removedFill = document.RGB(0xC5DDF7)
)

// textStyle is how a block sets its text; spans add their own styles to it.
type textStyle struct {
	size, leading float64
	colour        document.Colour
	style         document.Style
	serif         bool
}

var (
	bodyText    = textStyle{size: 10, leading: 14.2, colour: ink}
	smallText   = textStyle{size: 8.5, leading: 11.8, colour: ink}
	captionText = textStyle{size: 8.5, leading: 11.8, colour: mutedInk}
	factText    = textStyle{size: 9.5, leading: 13, colour: ink}
	labelText   = textStyle{size: 9, leading: 13, colour: mutedInk}
	cellText    = textStyle{size: 8.5, leading: 11.4, colour: ink}
	noteText    = textStyle{size: 7.8, leading: 10.4, colour: mutedInk}
	headText    = textStyle{size: 8, leading: 11, colour: accent, style: document.StyleBold}
	quoteText   = textStyle{size: 9.5, leading: 13.6, colour: ink, serif: true}
	runningText = textStyle{size: 7.5, leading: 10, colour: mutedInk}
	bannerText  = textStyle{size: 8.5, leading: 11.5, colour: red, style: document.StyleBold}
	kickerText  = textStyle{size: 10, leading: 15, colour: mutedInk}
	titleText   = textStyle{size: 21, leading: 26, colour: accent, style: document.StyleBold, serif: true}
	calloutHead = textStyle{size: 10.5, leading: 15, colour: accent, style: document.StyleBold}

	headingText = [3]textStyle{
		{size: 13.5, leading: 18, colour: accent, style: document.StyleBold, serif: true},
		{size: 11, leading: 15, colour: accent, style: document.StyleBold},
		{size: 10, leading: 14, colour: ink, style: document.StyleBold},
	}
	headingBefore = [3]float64{22, 15, 11}
	headingAfter  = [3]float64{7, 5, 3}
)

func paperSize(p document.Paper) (width, height float64) {
	if p == document.Letter {
		return 612, 792
	}
	return 595.28, 841.89
}
