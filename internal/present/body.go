package present

import (
	"bufio"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// Body writes a capture's body: its very bytes to a pipe or file, and a harmless form to a terminal. A body that is
// known to break off is a warning, since all that the case has of it was written.
func (p *Printer) Body(choice pick.Choice, response *evidence.Response) error {
	var err error
	switch {
	case p.json:
		err = p.bodyJSON(choice, response)
	case p.terminal:
		err = p.bodyText(response.Body)
	default:
		// Handed the body itself, the buffer would take its error for one of writing.
		_, err = io.Copy(struct{ io.Writer }{p.out}, response.Body)
	}
	if flushErr := p.Flush(); flushErr != nil {
		return flushErr
	}
	if err != nil && !errors.Is(err, evidence.ErrDamaged) && (choice.Root.Truncated || choice.Root.Damaged) {
		p.console.Warn(words.New("show.body_short", words.Cause(err)))
		return nil
	}
	return err
}

func (p *Printer) bodyText(body io.Reader) error {
	r := bufio.NewReaderSize(body, 1<<20)
	for {
		line, _, err := r.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		p.line(strings.ReplaceAll(string(line), "\t", "    "))
	}
}

// bodyJSON streams the body as the object's last field.
func (p *Printer) bodyJSON(choice pick.Choice, response *evidence.Response) error {
	head, err := encode(struct {
		Capture  evidence.Capture `json:"capture"`
		Headers  http.Header      `json:"headers"`
		Warnings []string         `json:"warnings"`
	}{choice.Root, response.Header, p.lang.All(append(choice.Notes, response.Notes...))}, "  ")
	if err != nil {
		return err
	}
	_, _ = p.out.WriteString(strings.TrimSuffix(string(head), "\n}") + ",\n  \"body_base64\": \"")
	encoder := base64.NewEncoder(base64.StdEncoding, p.out)
	_, err = io.Copy(encoder, response.Body)
	_ = encoder.Close()
	_, _ = p.out.WriteString("\"\n}\n")
	return err
}
