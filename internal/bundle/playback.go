package bundle

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/version"
	"github.com/befund/befund/internal/wacz"
	"github.com/befund/befund/internal/warc"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// playback adds the derived WARC, if any capture needs it or the package would otherwise have no WARC at all.
func (x *exporter) playback(ctx context.Context, direct indexed) error {
	included := map[string]evidence.File{}
	var needy []string
	for _, e := range x.Chain {
		for _, f := range e.FilesOf(evidence.RoleRecords) {
			if x.reasonAgainst(e, f) != "" {
				continue
			}
			included[e.ID] = f
			if apart, ok := direct[e.ID]; !ok || len(apart) > 0 {
				needy = append(needy, e.ID)
			}
		}
	}
	if len(needy) == 0 && len(direct) > 0 {
		return nil
	}
	view, err := x.c.View(ctx)
	if err != nil {
		return err
	}
	spool, err := os.CreateTemp("", "befund-playback-")
	if err != nil {
		return unwritable(os.TempDir(), err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	_, err = x.w.Add(wacz.PlaybackFile, func(out io.Writer) error {
		p := &player{x: x, view: view, included: included, spool: spool, out: &wacz.Counter{Writer: out}}
		return p.write(ctx, needy, direct)
	})
	return err
}

// player writes captures as plain responses of their origin.
type player struct {
	x        *exporter
	view     *evidence.View
	included map[string]evidence.File
	spool    *os.File
	out      *wacz.Counter
	w        *warc.Writer
	unplayed int
}

func (p *player) write(ctx context.Context, acquisitions []string, direct indexed) error {
	p.w = warc.NewWriter(p.out)
	if err := p.w.Info(
		warc.Field{Name: "software", Value: version.Tool()}, warc.Field{Name: "format", Value: "WARC File Format 1.1"},
		warc.Field{Name: "isPartOf", Value: p.x.declaration.Case}, warc.Field{Name: "description", Value: words.New("bundle.playback_label").String()},
	); err != nil {
		return err
	}
	needy := map[string]bool{}
	for _, id := range acquisitions {
		needy[id] = true
	}
	for c, err := range p.view.List(ctx, evidence.Filter{}) {
		if err != nil {
			return err
		}
		if apart, ok := direct[c.Acquisition]; !needy[c.Acquisition] || !c.Held || ok && !apart[c.ID] {
			continue
		}
		if err := p.add(ctx, c); err != nil {
			return err
		}
	}
	if p.unplayed > 0 {
		p.x.Warnings = append(p.x.Warnings, words.New("bundle.unplayed", words.Count("count", p.unplayed)))
	}
	return nil
}

func (p *player) add(ctx context.Context, c evidence.Capture) error {
	// A revisit must not bring in the body of a file that is withheld.
	_, whole := p.included[cmp.Or(c.OriginalAcquisition, c.Acquisition)]
	if !whole || c.Unresolved || !c.Dated() {
		p.unplayed++
		return nil
	}
	response, err := p.view.Open(ctx, c)
	if errors.Is(err, evidence.ErrDamaged) || ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	} else if err != nil {
		p.unplayed++
		return nil
	}
	defer response.Body.Close()
	hash := sha256.New()
	spool := &wacz.Counter{Writer: io.MultiWriter(io.NewOffsetWriter(p.spool, 0), hash)}
	exchange := warc.Exchange{URL: weburl.Normal(c.URL), Date: c.Captured, Fields: []warc.Field{
		{Name: wacz.FieldDerived, Value: c.ID + " " + p.included[c.Acquisition].Path},
	}}
	_, err = io.Copy(spool, response.Body)
	if _, isIO := errors.AsType[*os.PathError](err); isIO || errors.Is(err, evidence.ErrDamaged) {
		return err
	} else if err != nil {
		exchange.Truncated = "unspecified"
	}
	exchange.Response = joined{head(response, spool.N), io.NewSectionReader(p.spool, 0, spool.N)}
	offset := p.out.N
	if _, err := p.w.Exchange(exchange); err != nil {
		return err
	}
	p.x.Derived++
	p.x.index.Add(wacz.Line{
		URL: exchange.URL, Time: c.Captured, MIME: cmp.Or(c.MIME, "unk"), Status: cmp.Or(response.Status, http.StatusOK), Method: c.Method,
		Digest: wacz.HashPrefix + hex.EncodeToString(hash.Sum(nil)), File: path.Base(wacz.PlaybackFile), Offset: offset, Length: p.out.N - offset,
	})
	if c.Method == http.MethodGet {
		return nil
	}
	// Whoever indexes the file anew would take a response without its request for a GET.
	exchange.Response, exchange.Truncated, exchange.Request = nil, "", strings.NewReader(c.Method+" "+exchange.URL+" HTTP/1.1\r\n\r\n")
	_, err = p.w.Exchange(exchange)
	return err
}

// head describes a body whose codings are undone.
func head(r *evidence.Response, size int64) []byte {
	var b bytes.Buffer
	status := cmp.Or(r.Status, http.StatusOK)
	fmt.Fprintf(&b, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	_ = r.Header.WriteSubset(&b, map[string]bool{"Content-Length": true, "Content-Encoding": true, "Transfer-Encoding": true})
	fmt.Fprintf(&b, "Content-Length: %d\r\n\r\n", size)
	return b.Bytes()
}

// joined is a head and a body as one block.
type joined struct {
	head []byte
	body *io.SectionReader
}

func (j joined) Size() int64 { return int64(len(j.head)) + j.body.Size() }

func (j joined) ReadAt(p []byte, offset int64) (int, error) {
	split := int64(len(j.head))
	n := copy(p, j.head[min(offset, split):])
	if n == len(p) {
		return n, nil
	}
	m, err := j.body.ReadAt(p[n:], max(offset-split, 0))
	return n + m, err
}
