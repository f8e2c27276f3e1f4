package report

import (
	"strconv"
	"strings"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

var marks = map[coherence.State]document.Mark{
	coherence.Coherent:          document.MarkGood,
	coherence.SameVisit:         document.MarkLikely,
	coherence.PossiblyCoherent:  document.MarkUnknown,
	coherence.ProbablyViolative: document.MarkDoubt,
	coherence.Violative:         document.MarkBad,
	coherence.Missing:           document.MarkMissing,
}

func (w *writer) elements() {
	w.section(w.say("report.elements"))
	if len(w.page.Coherence.Elements) > 0 {
		w.paragraph(w.say("report.elements_intro"))
	}
	w.paragraph(w.join(w.page.Verdict()))
	if len(w.page.Coherence.Elements) > 0 {
		w.states(w.page.Coherence)
		w.elementTable(w.page)
	}
}

func (w *writer) stateCell(s coherence.State) document.Cell {
	return document.Cell{Mark: marks[s], Text: document.Plain(finding.StateName(s).In(w.lang))}
}

// states is the count of each state, and the legend of the table.
func (w *writer) states(page *coherence.Page) {
	table := document.Table{Columns: []document.Column{
		{Head: w.say("report.state")}, {Head: w.say("report.count"), Align: document.Right}, {Head: w.say("report.meaning"), Width: 1},
	}}
	for _, s := range coherence.States() {
		table.Rows = append(table.Rows, []document.Cell{w.stateCell(s), cell(w.lang.Count(int64(page.Counts[s]))), cell(w.say("report.means." + string(s)))})
	}
	w.doc.Add(table)
}

func (w *writer) elementTable(p *finding.Page) {
	table := document.Table{Columns: []document.Column{
		{Head: w.say("report.number"), Align: document.Right}, {Head: w.say("report.element"), Width: 1},
		{Head: w.say("report.captured_and_delta")}, {Head: w.say("report.state")},
	}}
	for i, e := range p.Coherence.Elements {
		when := cell("–")
		if e.Captured != nil {
			// On two lines, which leaves the room to the address.
			when = document.Cell{Text: document.Plain(strings.Replace(w.lang.Time(*e.Captured), " ", "\n", 1)), Note: document.Plain(w.lang.Delta(e.Delta()))}
		}
		state := w.stateCell(e.State)
		if e.Capture != nil {
			state.Note = document.Plain(e.Capture.ID)
		}
		table.Rows = append(table.Rows, []document.Cell{
			cell(strconv.Itoa(i + 1)),
			{Text: document.Mono(strings.TrimSpace(e.Method + " " + e.URL)), Note: document.Plain(w.aboutElement(e))},
			when, state,
		})
	}
	w.doc.Add(table)
}

func (w *writer) aboutElement(e coherence.Element) string {
	kind := e.Kind
	if kind == "other" { // a word that the catalogue keeps for plurals
		kind = "file"
	}
	found := words.New("report.found."+string(e.FoundBy), words.Part("kind", words.New("report.kind."+kind)))
	return w.join(append([]words.Message{found, e.Reason}, e.Notes...))
}
