package httpmsg

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/befund/befund/internal/words"
)

const (
	// MaxDecoded is the most that one coding may expand to.
	MaxDecoded = 1 << 30
	// MaxCodings is the most codings that may be stacked on one body.
	MaxCodings = 5
)

// Decode undoes a payload's content coding, and notes where the header mislabels it. A coding that breaks off or is
// corrupt ends the body in an error. Closing the result does not close payload.
func Decode(payload io.Reader, header http.Header) (io.ReadCloser, []words.Message, error) {
	return decode(payload, header, MaxDecoded)
}

func decode(payload io.Reader, header http.Header, limit int64) (io.ReadCloser, []words.Message, error) {
	labels := codingLabels(header)
	if len(labels) > MaxCodings {
		return nil, nil, words.Error("http.too_many_codings", words.Count("limit", MaxCodings))
	}
	b := &body{Reader: payload, limit: limit}
	var notes []words.Message
	for _, label := range slices.Backward(labels) {
		c, known := codings[label]
		switch start := b.peek(trialLen); {
		case len(start) == 0:
		case !known:
			notes = append(notes, words.New("http.unknown_coding", words.Text("coding", label)))
		case c.fits(start):
			b.undo(label, c)
		default:
			notes = append(notes, words.New("http.not_coded", words.Text("coding", label)))
		}
	}
	// Text never begins as gzip does, whereas a download may well be a .gz file.
	if isShownText(header) && isGzip(b.peek(sniffLen)) {
		notes = append(notes, words.New("http.unlabelled_gzip"))
		b.undo("gzip", codings["gzip"])
	}
	return b, notes, nil
}

// codingLabels lists the codings in the order in which they were applied. Compression as a transfer coding is rare,
// and recorders hash it as part of the payload, so it is undone here too.
func codingLabels(header http.Header) []string {
	var labels []string
	for _, value := range slices.Concat(header.Values("Content-Encoding"), header.Values("Transfer-Encoding")) {
		for label := range strings.SplitSeq(strings.ToLower(value), ",") {
			switch label = strings.TrimSpace(label); label {
			case "", "identity", "none", "chunked":
			default:
				labels = append(labels, label)
			}
		}
	}
	return labels
}

func isShownText(header http.Header) bool {
	if MediaType(header.Get("Content-Disposition")) == "attachment" {
		return false
	}
	mime := MediaType(header.Get("Content-Type"))
	return strings.HasPrefix(mime, "text/") ||
		strings.HasSuffix(mime, "xml") || strings.HasSuffix(mime, "json") || strings.HasSuffix(mime, "javascript")
}

// body is a stack of decoders over a payload.
type body struct {
	io.Reader
	limit  int64
	layers []*layer
}

// peek returns the start of what the stack yields. An error stays in place for whoever reads on.
func (b *body) peek(n int) []byte {
	buffered := bufio.NewReaderSize(&sticky{r: b.Reader}, n)
	b.Reader = buffered
	start, _ := buffered.Peek(n)
	return start
}

func (b *body) undo(label string, c coding) {
	l := &layer{label: label, source: &sticky{r: b.Reader}, limit: b.limit}
	l.decoder, l.err = c.open(bufio.NewReader(l.source))
	if l.err != nil {
		l.decoder, l.err = nil, l.explain(l.err)
	}
	b.Reader, b.layers = l, append(b.layers, l)
}

func (b *body) Close() error {
	for _, l := range b.layers {
		if l.decoder != nil {
			l.decoder.Close()
		}
	}
	return nil
}

// sticky repeats the first error, which a bufio.Reader reports only once.
type sticky struct {
	r   io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

// layer undoes one coding.
type layer struct {
	label       string
	source      *sticky
	decoder     io.ReadCloser
	size, limit int64
	err         error
}

func (l *layer) Read(p []byte) (int, error) {
	if l.err != nil {
		return 0, l.err
	}
	n, err := l.decoder.Read(p)
	l.size += int64(n)
	switch {
	case l.size > l.limit:
		n -= int(l.size - l.limit)
		l.err = words.Error("http.too_large", words.Bytes("limit", l.limit))
	case errors.Is(err, io.EOF):
		// A coding may be whole although the body around it is not.
		if _, l.err = io.Copy(io.Discard, l.source); l.err == nil {
			l.err = io.EOF
		}
	case err != nil:
		l.err = l.explain(err)
	}
	return n, l.err
}

func (l *layer) explain(err error) error {
	switch {
	case l.source.err != nil && !errors.Is(l.source.err, io.EOF):
		return l.source.err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return words.Mark(io.ErrUnexpectedEOF, words.Error("http.coding_cut", words.Text("coding", l.label)))
	}
	return words.Error("http.coding_corrupt", words.Text("coding", l.label), words.Cause(err))
}
