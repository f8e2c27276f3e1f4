package pdf

import (
	"cmp"
	"math"
	"slices"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
)

const (
	maxColumns = 16
	cellPad    = 4.5 // left and right
	labelWidth = 128 // leaves a fact's value room for a SHA-256
)

// cell sets a cell's text, with its mark in front and its note below.
func (l *layout) cell(c document.Cell, st textStyle, width float64) []line {
	indent := 0.0
	if c.Mark != document.NoMark {
		indent = markSize + 4
	}
	lines := append(l.wrap(c.Text, st, width-indent), l.wrap(c.Note, noteText, width-indent)...)
	if indent == 0 {
		return lines
	}
	if len(lines) == 0 {
		lines, indent = l.wrap(document.Plain(" "), st, width), markSize
	}
	lines[0].mark = c.Mark
	for i := range lines {
		lines[i].indent = indent
	}
	return lines
}

func (l *layout) facts(facts document.Facts) {
	for i, f := range facts {
		value := document.Cell{Mark: f.Mark, Text: f.Value, Note: f.Note}
		b := band{padTop: 3, padBottom: 3, together: true, columns: []column{
			{x: l.left, width: labelWidth, lines: l.wrap(document.Plain(f.Label), labelText, labelWidth-10)},
			{x: l.left + labelWidth, width: l.width - labelWidth, lines: l.cell(value, factText, l.width-labelWidth)},
		}}
		if i < len(facts)-1 {
			b.decorate = l.ruleBelow
		} else {
			b.after = blockGap
		}
		l.place(b)
	}
}

func (l *layout) ruleBelow(_, bottom float64, _ bool) {
	l.page().rule(l.left, bottom, l.width, 0, ruleInk)
}

func (l *layout) table(t document.Table) error {
	// A cell beyond the last column gets one, rather than vanish.
	t.Columns = slices.Clone(t.Columns)
	for _, row := range t.Rows {
		for len(t.Columns) < len(row) {
			t.Columns = append(t.Columns, document.Column{})
		}
	}
	if len(t.Columns) > maxColumns {
		return words.Error("pdf.too_many_columns", words.Count("count", len(t.Columns)), words.Count("limit", maxColumns))
	}
	heads := make([]document.Cell, len(t.Columns))
	for i, c := range t.Columns {
		heads[i].Text = document.Plain(c.Head)
	}
	widths := l.columnWidths(t, heads)
	row := func(cells []document.Cell, st textStyle) band {
		b := band{padTop: 3.2, padBottom: 3.2, together: true, decorate: l.ruleBelow}
		x := l.left
		for i, c := range cells {
			inner := widths[i] - 2*cellPad
			b.columns = append(b.columns, column{x + cellPad, inner, t.Columns[i].Align, l.cell(c, st, inner)})
			x += widths[i]
		}
		return b
	}
	head := row(heads, headText)
	head.before, head.decorate = blockGap, func(top, bottom float64, _ bool) {
		l.page().box(l.left, top, l.width, bottom, document.Paint{Fill: paleBlue})
		l.page().rule(l.left, bottom, l.width, 0.7, accent)
	}
	if !slices.ContainsFunc(t.Columns, func(c document.Column) bool { return c.Head != "" }) {
		head = band{before: blockGap, decorate: l.ruleBelow}
	}
	if len(t.Rows) == 0 {
		l.place(head)
	} else {
		l.headed(head, head, row(t.Rows[0], cellText), func() {
			for _, cells := range t.Rows[1:] {
				l.place(row(cells, cellText))
			}
		})
	}
	l.after = blockGap
	return nil
}

// columnWidths gives the columns without a share what their content needs, and the others the rest.
func (l *layout) columnWidths(t document.Table, heads []document.Cell) []float64 {
	n := float64(len(t.Columns))
	widths, least := make([]float64, len(t.Columns)), min(36, l.width/n)
	var fitted, shared []int
	shares := 0.0
	for i, c := range t.Columns {
		if share := document.Bounded(c.Width); share > 0 {
			shared, shares = append(shared, i), shares+share
			continue
		}
		need := widest(l.cell(heads[i], headText, l.width))
		for _, row := range t.Rows {
			if i < len(row) {
				need = max(need, widest(l.cell(row[i], cellText, l.width)))
			}
		}
		fitted, widths[i] = append(fitted, i), math.Ceil(need)+2*cellPad
	}
	// The narrow ones are served first, and the wide ones split what remains.
	slices.SortStableFunc(fitted, func(a, b int) int { return int(widths[a] - widths[b]) })
	kept := float64(len(shared)) * min(130, l.width/n)
	rest := l.width - kept
	for k, i := range fitted {
		widths[i] = min(widths[i], rest/float64(len(fitted)-k))
		rest -= widths[i]
	}
	if len(shared) == 0 {
		for i := range widths {
			widths[i] += rest / n
		}
	}
	rest += kept
	slices.SortStableFunc(shared, func(a, b int) int { return cmp.Compare(t.Columns[a].Width, t.Columns[b].Width) })
	for _, i := range shared {
		share := document.Bounded(t.Columns[i].Width)
		widths[i] = max(rest*share/max(shares, share), least)
		rest, shares = rest-widths[i], shares-share
	}
	return widths
}
