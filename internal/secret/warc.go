package secret

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/befund/befund/internal/proxy"
	"github.com/befund/befund/internal/warc"
	"github.com/befund/befund/internal/words"
)

// MaskedField labels each record of a masked copy: "yes" if its exchange was changed, and "no" if it was not.
const MaskedField = "Befund-Masked"

// Tally counts the exchanges of a masked copy.
type Tally struct {
	Exchanges int `json:"exchanges"`
	// Changed counts those in which something was masked. All others have their original bytes.
	Changed int `json:"changed"`
}

// MaskWARC copies a WARC file of befund's own making, masking cookies, authorization headers, password and token
// fields, WebSocket frames, and the given secrets wherever they occur. The copy's records have new IDs and digests: the
// old digest of a login request would let its password be guessed.
func MaskWARC(ctx context.Context, dst io.Writer, src io.ReaderAt, size int64, secrets []string) (Tally, error) {
	m := &masker{set: NewSet(secrets), out: warc.NewWriter(dst), src: src, size: size}
	summary, err := warc.Scan(ctx, src, size, warc.Handler{Record: m.record})
	if err == nil {
		err = m.exchange(nil)
	}
	if err == nil && summary.Faults > 0 {
		err = words.Error("capture.mask_damaged")
	}
	return m.tally, err
}

type masker struct {
	set   *Set
	out   *warc.Writer
	src   io.ReaderAt
	size  int64
	tally Tally
	// response waits for its request, which comes next.
	response *warc.Record
}

func (m *masker) record(r *warc.Record) error {
	if r.Type == "request" && m.response != nil && m.response.URL == r.URL {
		return m.exchange(r)
	}
	if err := m.exchange(nil); err != nil {
		return err
	}
	switch r.Type {
	case "response":
		m.response = r
		return nil
	case "warcinfo", "metadata":
		return m.describing(r)
	}
	return words.Error("capture.mask_foreign", words.Text("type", r.Type))
}

func spooled(src io.ReaderAt, size int64, r *warc.Record) (warc.Fields, *proxy.Spool, error) {
	fields, block, err := warc.Open(src, size, r.Place)
	if err != nil {
		return nil, new(proxy.Spool), err
	}
	defer block.Close()
	spool := new(proxy.Spool)
	_, err = io.Copy(spool, block)
	return fields, spool, err
}

// exchange writes the waiting response, if there is one, with its request, if there is one.
func (m *masker) exchange(request *warc.Record) error {
	response := m.response
	if m.response = nil; response == nil {
		return nil
	}
	fields, received, err := spooled(m.src, m.size, response)
	defer received.Close()
	if err != nil {
		return err
	}
	e := warc.Exchange{URL: m.set.URL(response.URL), Date: response.Date, IP: fields.Get("WARC-IP-Address"), Truncated: response.Truncated}
	var changed, requestChanged bool
	e.Response, changed = m.set.httpMessage(received.Reader(), response.Status == 101)
	if request != nil {
		_, sent, err := spooled(m.src, m.size, request)
		defer sent.Close()
		if err != nil {
			return err
		}
		e.Request, requestChanged = m.set.httpMessage(sent.Reader(), response.Status == 101)
	}
	changed = changed || requestChanged || e.URL != response.URL
	if m.tally.Exchanges++; changed {
		m.tally.Changed++
	}
	e.Fields = labelled(response, changed)
	_, err = m.out.Exchange(e)
	return err
}

func labelled(r *warc.Record, changed bool) warc.Fields {
	label := warc.Field{Name: MaskedField, Value: "no"}
	if changed {
		label.Value = "yes"
	}
	return append(r.Fields, label)
}

func (m *masker) describing(r *warc.Record) error {
	_, block, err := spooled(m.src, m.size, r)
	defer block.Close()
	content, readErr := io.ReadAll(block.Reader())
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	if r.Type == "warcinfo" {
		fields := []warc.Field{{Name: "description", Value: words.New("capture.mask_label", words.Text("mask", Mask)).String()}}
		for line := range strings.Lines(string(content)) {
			if name, value, ok := strings.Cut(line, ":"); ok {
				fields = append(fields, warc.Field{Name: name, Value: strings.TrimSpace(value)})
			}
		}
		return m.out.Info(fields...)
	}
	masked := content
	if r.ContentType == "message/http" {
		masked = []byte(m.set.head(string(content)))
	}
	url := m.set.URL(r.URL)
	_, err = m.out.Metadata(warc.Item{
		URL: url, Date: r.Date, ContentType: r.ContentType, Content: bytes.NewReader(masked),
		Fields: labelled(r, url != r.URL || !bytes.Equal(masked, content)),
	})
	return err
}
