package browser

import (
	"strings"

	"github.com/befund/befund/internal/visit"
)

// layoutWriter spaces the runs so that they read rightly both with and without the hidden ones.
type layoutWriter struct {
	*visit.Layout
	shown, hidden gap
	size          int
}

func (out *layoutWriter) separate(g gap, laidOut bool) {
	if out.hidden = max(out.hidden, g); laidOut {
		out.shown = max(out.shown, g)
	}
}

func (out *layoutWriter) place(p visit.Place) {
	if len(out.Places) == maxPlaces {
		out.Cut = true
		return
	}
	out.Places = append(out.Places, p)
}

func (out *layoutWriter) write(text, whiteSpace string, run visit.Run) {
	var tidy lines
	tidy.write(text, whiteSpace)
	seen := run.Conceal == ""
	if strings.TrimLeft(text, " \t\n\r\f") != text {
		out.separate(space, seen)
	}
	if tidy.Len() == 0 {
		out.separate(tidy.pending, seen)
		return
	}
	if out.size += tidy.Len(); len(out.Runs) == maxRuns || out.size > maxRunsBytes {
		out.Cut = true
		return
	}
	lead := out.hidden
	if last := len(out.Runs) - 1; seen {
		if lead = out.shown; out.hidden > lead && last >= 0 && out.Runs[last].Conceal != "" {
			out.Runs[last].Text += gapText[out.hidden]
		}
		out.shown = noGap
	}
	run.Text, out.hidden = gapText[lead]+tidy.String(), noGap
	out.Runs = append(out.Runs, run)
	out.separate(tidy.pending, seen)
}
