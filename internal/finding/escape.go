package finding

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/words"
)

// Escape is an element whose address a script makes. A replay that rewrites only the addresses in HTML and CSS would
// load it from the live web.
type Escape struct {
	// Element is its number, from 1.
	Element int `json:"element"`
	// Possible is true if its host is the page's own or a script's, so that the address may have been a relative one.
	Possible bool `json:"possible,omitempty"`
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return strings.ToLower(u.Host)
	}
	return ""
}

// findEscapes goes by the hosts. A relative address stays inside the archive, and can name only the host of a document
// or of a script.
func (p *Page) findEscapes(ctx context.Context, r evidence.Reader) error {
	if p.Rendering.Live() {
		return nil
	}
	documents, scripts, code := map[string]bool{hostOf(p.Root.URL): true}, map[string]bool{}, []evidence.Capture{p.Root}
	for _, e := range p.Coherence.Elements {
		if e.State == coherence.Missing || !slices.Contains([]string{"frame", "script", "fetch"}, e.Kind) {
			continue
		}
		code = append(code, *e.Capture)
		if host := hostOf(e.Capture.URL); e.Kind == "frame" && e.FoundBy != coherence.ByReplay {
			documents[host] = true
		} else if e.Kind != "fetch" && e.FoundBy != coherence.ByReplay {
			scripts[host] = true
		}
	}
	spelt := map[string]bool{}
	for i, e := range p.Coherence.Elements {
		if e.FoundBy != coherence.ByReplay {
			continue
		}
		host := hostOf(e.URL)
		if _, known := spelt[host]; !known && documents[host] {
			var err error
			if spelt[host], err = spellsHost(ctx, r, code, host); err != nil {
				return err
			}
		}
		if !documents[host] || spelt[host] {
			p.Escapes = append(p.Escapes, Escape{i + 1, documents[host] || scripts[host]})
		}
	}
	return nil
}

// spellsHost reports whether any script or data holds the host's name, from which to make an absolute address.
func spellsHost(ctx context.Context, r evidence.Reader, code []evidence.Capture, host string) (bool, error) {
	for _, c := range code {
		response, err := r.Open(ctx, c)
		if err != nil {
			return false, err
		}
		body, _ := io.ReadAll(io.LimitReader(response.Body, markup.MaxSize)) // its verdict tells of a break
		_ = response.Body.Close()
		if !bytes.Contains(bytes.ToLower(body), []byte(host)) {
			continue
		}
		if contentType := markup.ContentType(response.Header, c.MIME); markup.FormatOf(body, contentType).IsHTML() {
			if doc, err := markup.Parse(body, contentType); err == nil && !strings.Contains(strings.ToLower(doc.Backstage().Scripts), host) {
				continue
			}
		}
		return true, nil
	}
	return false, nil
}

// Sentence says what an ordinary replay would do with the element.
func (e Escape) Sentence() words.Message {
	if e.Possible {
		return words.New("affected.escape_possible")
	}
	return words.New("affected.escape")
}

// Flags names the elements through which someone may shape an archived page afterwards.
func (p *Page) Flags() (sentences []words.Message) {
	var late, requested, sure, possible []int
	for i, e := range p.Coherence.Elements {
		if e.Late {
			late = append(late, i+1)
		}
		if e.OnRequest {
			requested = append(requested, i+1)
		}
	}
	for _, e := range p.Escapes {
		if e.Possible {
			possible = append(possible, e.Element)
		} else {
			sure = append(sure, e.Element)
		}
	}
	ids := []string{"affected.flag.late", "affected.flag.on_request", "affected.flag.escape", "affected.flag.escape_possible"}
	for i, numbers := range [][]int{late, requested, sure, possible} {
		if len(numbers) > 0 {
			sentences = append(sentences, words.New(ids[i], words.Count("count", len(numbers)), words.Text("numbers", numberList(numbers))))
		}
	}
	if !p.Coherence.Observed && slices.ContainsFunc(p.Coherence.Elements, func(e coherence.Element) bool { return e.Kind == "script" }) {
		sentences = append(sentences, words.New("affected.flag.escapes_unknown"))
	}
	return sentences
}

// Remarks returns what the page's other findings add to the verdict on one element.
func (p *Page) Remarks(number int) (remarks []words.Message) {
	if w, e := p.Weights.Of(number), p.Coherence.Elements[number-1]; w != nil && (e.State == coherence.Missing || e.InDoubt()) {
		remarks = append(remarks, w.Sentence())
	}
	if e := p.Escape(number); e != nil {
		remarks = append(remarks, e.Sentence())
	}
	return remarks
}

// Escape returns the escape of the element with the given number, or nil.
func (p *Page) Escape(number int) *Escape {
	if i, ok := slices.BinarySearchFunc(p.Escapes, number, func(e Escape, n int) int { return e.Element - n }); ok {
		return &p.Escapes[i]
	}
	return nil
}
