package finding

import (
	"strings"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// Changed sums up a comparison as a bound: it speaks of two captures, not of the time between them.
func Changed(d *diff.Result) words.Message {
	if d.From.Capture.ID == d.To.Capture.ID {
		return sameCapture(d.From.Capture)
	}
	sentences := append(textChanged(d), besidesText(d)...)
	all := sentences[0]
	for _, next := range sentences[1:] {
		all = words.New("diff.and", words.Part("first", all), words.Part("second", next))
	}
	return all
}

func textChanged(d *diff.Result) []words.Message {
	from, to := words.Time("from", d.From.Capture.Captured), words.Time("to", d.To.Capture.Captured)
	added, removed := words.Count("added", wordsIn(d.Added...)), words.Count("removed", wordsIn(d.Removed...))
	what, selector := compared(d), words.Text("selector", d.Select)
	bound := words.New("diff.when_unknown")
	if weburl.Compare(d.From.Capture.URL, d.To.Capture.URL) > weburl.Variant {
		bound = words.New("diff.two_addresses")
	}
	usual := what.ID == "diff.what_file" && bound.ID == "diff.when_unknown"
	switch {
	case d.Select != "" && d.To.Matches == 0:
		return []words.Message{words.New("diff.only_in_first", selector, from, to), bound}
	case d.Select != "" && d.From.Matches == 0:
		return []words.Message{words.New("diff.only_in_second", selector, from, to), bound}
	case d.Changed && usual:
		return append([]words.Message{words.New("finding.changed", from, to, added, removed)}, amongWords(d)...)
	case d.Changed:
		return append([]words.Message{words.New("diff.differs", words.Part("what", what), from, to, added, removed), bound}, amongWords(d)...)
	case d.Qualified:
		return []words.Message{words.New("finding.unchanged_qualified", from, to)}
	case usual && d.SameBytes:
		return []words.Message{words.New("finding.identical", from, to)}
	case usual:
		return []words.Message{words.New("finding.unchanged", from, to)}
	}
	return []words.Message{words.New("diff.alike", words.Part("what", what), from, to), bound}
}

// compared names the text that a comparison is of.
func compared(d *diff.Result) words.Message {
	switch selector := words.Text("selector", d.Select); {
	case d.Select != "" && d.Rendered:
		return words.New("diff.what_selected_rendered", selector)
	case d.Select != "":
		return words.New("diff.what_selected", selector)
	case d.Rendered:
		return words.New("diff.what_rendered")
	case d.From.PDF || d.To.PDF:
		return words.New("diff.what_pdf")
	}
	return words.New("diff.what_file")
}

// amongWords says how many of the changed words are noise, or only moved.
func amongWords(d *diff.Result) (sentences []words.Message) {
	noise := 0
	for _, p := range d.Pieces {
		if p.Noise != "" {
			noise += wordsIn(p.Text)
		}
	}
	if len(d.Moves) > 0 {
		sentences = append(sentences, words.New("diff.some_moved", words.Count("count", len(d.Moves))))
	}
	if d.OnlyNoise {
		return append(sentences, words.New("diff.all_noise"))
	} else if noise > 0 {
		return append(sentences, words.New("diff.some_noise", words.Count("count", noise)))
	}
	return sentences
}

func besidesText(d *diff.Result) (sentences []words.Message) {
	if s := d.Scripted; s != nil {
		sentences = append(sentences, words.New("diff.scripted_differs", words.Count("added", wordsIn(s.Added...)), words.Count("removed", wordsIn(s.Removed...))))
	}
	count := func(items []diff.Item) (differing, open int) {
		for _, item := range items {
			if item.Op == diff.Uncompared {
				open++
			} else if item.Noise == "" {
				differing++
			}
		}
		return differing, open
	}
	links, _ := count(d.Links)
	images, open := count(d.Images)
	metadata, _ := count(d.Metadata)
	for _, also := range []struct {
		id    string
		count int
	}{{"finding.also_links", links}, {"finding.also_images", images}, {"finding.also_metadata", metadata}} {
		if also.count > 0 {
			sentences = append(sentences, words.New(also.id, words.Count("count", also.count)))
		}
	}
	if open > 0 {
		sentences = append(sentences, words.New("diff.images_open", words.Count("count", open)))
	}
	switch v := d.Visual; {
	case v == nil:
	case len(v.From)+len(v.To) == 0:
		sentences = append(sentences, words.New("diff.visual_same"))
	default:
		sentences = append(sentences, words.New("diff.visual_differs", words.Count("from", len(v.From)), words.Count("to", len(v.To))))
	}
	if d.Source != nil && !d.Source.Changed {
		sentences = append(sentences, words.New("diff.source_same"))
	}
	return sentences
}

func wordsIn(runs ...string) (n int) {
	for _, run := range runs {
		n += len(strings.Fields(run))
	}
	return n
}
