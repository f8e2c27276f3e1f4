package present

import (
	"iter"
	"strconv"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/words"
)

// List shows captures as they come, so that a listing of any length takes little memory.
func (p *Printer) List(captures iter.Seq2[evidence.Capture, error]) error {
	count := 0
	if p.json {
		_, _ = p.out.WriteString("{\n  \"captures\": [")
	}
	for c, err := range captures {
		if err != nil {
			return err
		}
		if count++; p.json {
			if err := p.item(c, count == 1); err != nil {
				return err
			}
			continue
		}
		if count == 1 {
			p.listRow(p.say("show.column_id"), p.say("show.captured_utc"), p.say("show.status"), p.say("show.type"), "URL")
		}
		p.listRow(c.ID, c.Captured.Format(time.DateTime), strconv.Itoa(c.Status), c.MIME, c.URL+p.remarks(c))
	}
	if p.json {
		_, _ = p.out.WriteString("\n  ]\n}\n")
	}
	if count == 0 {
		p.console.Warn(words.New("show.no_captures"))
	}
	return nil
}

func (p *Printer) item(c evidence.Capture, first bool) error {
	data, err := encode(c, "")
	if !first {
		_ = p.out.WriteByte(',')
	}
	_, _ = p.out.WriteString("\n    ")
	_, _ = p.out.Write(data)
	return err
}

func (p *Printer) listRow(id, captured, status, mime, url string) {
	p.line(pad(id, 12), pad(captured, 19), pad(status, 6), pad(mime, 24), url)
}

func (p *Printer) remarks(c evidence.Capture) (text string) {
	for _, r := range []struct {
		is bool
		id string
	}{
		{c.Unresolved, "show.unresolved"}, {c.Revisit && !c.Unresolved, "show.revisit"}, {c.Truncated, "show.truncated"}, {c.Damaged, "show.damaged"},
	} {
		if r.is {
			text += "  [" + p.say(r.id) + "]"
		}
	}
	if c.Method != "GET" {
		text += "  [" + c.Method + "]"
	}
	return text
}
