package document

// Title opens a document.
type Title struct {
	Kicker   string // a short line above, such as the kind of report
	Text     string
	Subtitle Text
}

// Heading opens a section, and gets a bookmark and a line in [Contents].
type Heading struct {
	Level    int // 1 to 3; 0 is taken as 1
	Text     string
	Numbered bool // counted as 1, 1.1, 1.1.1
}

// Contents lists the headings that follow it, with their pages.
type Contents struct {
	Title string // may be empty
	Depth int    // the deepest level listed; 2 if 0
}

// Paragraph is running text.
type Paragraph struct {
	Text  Text
	Small bool // for notes and legends
}

// Tone is the purpose of a callout.
type Tone int

// The tones.
const (
	Answer Tone = iota
	Warning
)

// Callout is a box that draws the eye.
type Callout struct {
	Tone       Tone
	Title      string
	Paragraphs []Text
}

// Facts is a list of labelled values. The values have room for a SHA-256 on one line.
type Facts []Fact

// Fact is a labelled value.
type Fact struct {
	Label string
	Value Text
	Note  Text // muted, below the value
	Mark  Mark // before the value
}

// Table is rows of cells. Its head repeats on every page, and a row may be taller than a page.
type Table struct {
	Columns []Column
	Rows    [][]Cell
}

// Column describes a table's column. A table in which no column has a head has no head row.
type Column struct {
	Head string
	// Width is the column's share of the room, relative to the others. 0 makes it as wide as its content needs,
	// which suits numbers, times and states.
	Width float64
	Align Align
}

// Align places text across its room.
type Align int

// The alignments.
const (
	Left Align = iota
	Right
	Centre
)

// Cell is a table's cell.
type Cell struct {
	Mark Mark // before the text
	Text Text
	Note Text // muted, below the text
}

// Mark is a sign for a state. Each has its own shape, so colour is never needed to tell them apart.
type Mark int

// The marks.
const (
	NoMark      Mark = iota
	MarkGood         // a full green circle with a tick
	MarkLikely       // a half-filled green circle
	MarkUnknown      // an empty grey diamond
	MarkDoubt        // an amber triangle
	MarkBad          // a full red square with a cross
	MarkMissing      // a dashed empty square with a stroke through it
)

// List is a bullet or numbered list.
type List struct {
	Numbered bool
	Items    []Text
}

// Command is POSIX shell commands, set so that they work when copied. It may have comments, but no here-documents.
type Command struct {
	Text string
}

// Quote is somebody else's text, of any length, set apart from ours on every page it reaches.
type Quote struct {
	Source     string // a line above, saying whose text it is
	Paragraphs []Text
}

// Picture is a PNG or JPEG image in a thin frame. A tall one continues over pages.
type Picture struct {
	Name    string   // names the picture where it cannot be shown
	Tiles   [][]byte // one image, or several that continue each other from top to bottom
	Caption Text
	// Thumbnail shows only the top of the picture, small enough to share the first page. The frame shows where it
	// is cut off, and so should the caption.
	Thumbnail bool
}

// Signature is room to sign by hand: a line above each label, side by side.
type Signature struct {
	Labels []string
}

// Letterhead is a PNG or JPEG picture across the top of a page, without frame or caption.
type Letterhead struct{ Image []byte }

// MaxPixels is the size of the largest image that is shown.
const MaxPixels = 50_000_000

// PageBreak starts a new page, unless the current one is empty.
type PageBreak struct{}

func (Title) block()      {}
func (Heading) block()    {}
func (Contents) block()   {}
func (Paragraph) block()  {}
func (Callout) block()    {}
func (Facts) block()      {}
func (Table) block()      {}
func (List) block()       {}
func (Command) block()    {}
func (Quote) block()      {}
func (Picture) block()    {}
func (Drawing) block()    {}
func (Signature) block()  {}
func (PageBreak) block()  {}
func (Letterhead) block() {}
