package finding

import (
	"slices"
	"strings"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/words"
)

// Difference is a link, an image, a piece of metadata or a line of noise, ready to be shown.
type Difference struct {
	diff.Item
	// Before and After are empty where that version lacks it. After is empty too where it would repeat Before.
	Before, After string
}

// Label says what became of it.
func (d Difference) Label() words.Message { return words.New("diff.op." + string(d.Op)) }

// Marked reports whether Before and After are to be marked as removed and added.
func (d Difference) Marked() bool { return d.Op != diff.Uncompared && (d.To == nil || d.After != "") }

// Group is a titled list of differences.
type Group struct {
	Title       words.Message
	Differences []Difference
}

// Differences is what a comparison has found beside its redlines.
type Differences struct {
	// Edits has a group each for links, images and metadata, and Noise one for each class. No group is empty.
	Edits, Noise []Group
	// OpenImages are those of which it is not known whether they changed.
	OpenImages []Difference
}

// DifferencesOf sorts what a comparison has found.
func DifferencesOf(d *diff.Result) (all Differences) {
	var noise []Difference
	for _, r := range Redlines(d) {
		noise = append(noise, NoiseIn(r.Result)...)
	}
	for _, list := range []struct {
		title string
		items []diff.Item
	}{{"diff.links", d.Links}, {"diff.images", d.Images}, {"diff.metadata", d.Metadata}} {
		group := Group{Title: words.New(list.title)}
		for _, item := range list.items {
			row := Difference{Item: item, Before: spell(item.From), After: spell(item.To)}
			if row.Before == row.After && item.From.Written != item.To.Written {
				row.Before, row.After = item.From.Written, item.To.Written
			} else if row.Before == row.After {
				row.After = ""
			}
			switch {
			case item.Op == diff.Uncompared && list.title == "diff.images":
				all.OpenImages = append(all.OpenImages, row)
			case item.Noise != "":
				noise = append(noise, row)
			default:
				group.Differences = append(group.Differences, row)
			}
		}
		if group.Differences != nil {
			all.Edits = append(all.Edits, group)
		}
	}
	for len(noise) > 0 {
		class := noise[0].Noise
		in := func(d Difference) bool { return d.Noise == class }
		rows := slices.DeleteFunc(slices.Clone(noise), func(d Difference) bool { return !in(d) })
		all.Noise = append(all.Noise, Group{words.New("diff.noise_count", words.Count("count", len(rows)), words.Part("reason", class.Reason())), rows})
		noise = slices.DeleteFunc(noise, in)
	}
	return all
}

func spell(v *diff.Value) string {
	switch {
	case v == nil:
		return ""
	case v.URL == "" || v.Text == "":
		return v.URL + v.Text
	}
	return v.URL + " (" + v.Text + ")"
}

// NoiseIn returns each line of a redline that has noise, as either version has it.
func NoiseIn(d *diff.Result) (found []Difference) {
	for _, line := range d.Lines() {
		i := slices.IndexFunc(line, func(p diff.Piece) bool { return p.Noise != "" })
		if i < 0 {
			continue
		}
		row := Difference{Item: diff.Item{Op: diff.Replaced, Noise: line[i].Noise}, Before: lineText(Without(line, diff.Added)), After: lineText(Without(line, diff.Removed))}
		if row.Before == "" {
			row.Op = diff.Added
		} else if row.After == "" {
			row.Op = diff.Removed
		}
		found = append(found, row)
	}
	return found
}

// Without returns a line of a redline as one version has it.
func Without(line diff.Line, op diff.Op) (kept diff.Line) {
	for i, p := range line {
		// The redline sets a space between removed and added words, where the version has that of the removed ones.
		if op == diff.Removed && p.Op == diff.Added && i > 0 && line[i-1].Op == op && !strings.HasPrefix(line[i-1].Text, " ") {
			p.Text = strings.TrimPrefix(p.Text, " ")
		}
		if p.Op != op {
			kept = append(kept, p)
		}
	}
	return kept
}

func lineText(line diff.Line) string {
	var text strings.Builder
	for _, p := range line {
		text.WriteString(p.Text)
	}
	return strings.TrimSpace(text.String())
}
