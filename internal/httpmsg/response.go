package httpmsg

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/befund/befund/internal/words"
)

// Response is a stored response.
type Response struct {
	// Status is 200 for a body without a head (HTTP/0.9), and 0 if it cannot be read.
	Status int
	// Header is never nil.
	Header http.Header
	// Notes says where the message departs from HTTP, and what was done about it.
	Notes []words.Message
	// Method is the request's method. Set it before calling Payload: an answer to HEAD lacks its body by right.
	Method string

	open    func() (io.ReadCloser, error)
	head    Head
	framing Framing
}

// ReadResponse reads a response's head and checks its chunk framing. Each call of open gives the message afresh.
// Only a failure to read is an error.
func ReadResponse(open func() (io.ReadCloser, error)) (*Response, error) {
	message, err := open()
	if err != nil {
		return nil, err
	}
	defer message.Close()
	start, head, err := readHead(message)
	if err != nil {
		return nil, err
	}
	r := &Response{Status: head.Status, Header: http.Header{}, open: open, head: head}
	for name, value := range Fields(start[head.fieldsAt:head.Len]) {
		if isToken(name) {
			r.Header.Add(string(name), string(value))
		}
	}
	switch {
	case head.TooLong:
		r.note(words.New("http.head_too_long", words.Count("limit", MaxHead)))
	case len(start) == 0:
		r.note(words.New("http.empty"))
	case head.Len == 0:
		r.Status = http.StatusOK
		r.note(words.New("http.no_head"))
	case head.Unfinished:
		r.note(words.New("http.head_unfinished"))
	case head.Status == 0:
		r.note(words.New("http.no_status"))
	}
	if head.Chunked && len(start) > head.Len {
		if err := r.checkFraming(io.MultiReader(bytes.NewReader(start[head.Len:]), message)); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Response) note(m words.Message) { r.Notes = append(r.Notes, m) }

// readHead reads no more of a message than its head needs, since most heads are far below the limit.
func readHead(message io.Reader) ([]byte, Head, error) {
	var start bytes.Buffer
	for want := 8 << 10; ; want = min(4*want, Lookahead) {
		_, err := io.CopyN(&start, message, int64(want-start.Len()))
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, Head{}, err
		}
		head := ParseResponse(start.Bytes())
		settled := head.Status >= 200 && head.Len+sniffLen <= start.Len()
		if err != nil || settled || want == Lookahead {
			return start.Bytes(), head, nil
		}
	}
}

func (r *Response) checkFraming(body io.Reader) error {
	chunks := &chunkReader{body: body}
	if _, err := io.Copy(io.Discard, chunks); err != nil {
		return err
	}
	r.framing = chunks.Framing()
	switch {
	case r.framing == NotChunked:
		r.note(words.New("http.not_chunked"))
	case r.framing == ChunkedCut:
		r.note(words.New("http.chunks_cut"))
	case chunks.Extra() > 0:
		r.note(words.New("http.after_chunks", words.Count("count", chunks.Extra())))
	}
	return nil
}

// Short reports whether a body ends before its declared end, given its framing and its size without that framing.
func (h Head) Short(framing Framing, size int64) bool {
	return h.Unfinished || framing == ChunkedCut || h.HasLength && size < h.Length
}

// Payload returns the body without chunk framing. A body that ends before its declared end yields what is there,
// and then an error that matches [io.ErrUnexpectedEOF].
func (r *Response) Payload() (io.ReadCloser, error) {
	message, err := r.open()
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, message, int64(r.head.Len)); err != nil {
		message.Close()
		return nil, err
	}
	p := &payload{Closer: message, body: message, of: r}
	if r.framing != NotChunked {
		p.body = &chunkReader{body: message}
	}
	return p, nil
}

type payload struct {
	io.Closer
	body io.Reader
	of   *Response
	size int64
}

func (p *payload) Read(b []byte) (int, error) {
	n, err := p.body.Read(b)
	p.size += int64(n)
	if r := p.of; errors.Is(err, io.EOF) && r.head.Short(r.framing, p.size) && !Bodiless(r.Method, r.Status) {
		err = words.Mark(io.ErrUnexpectedEOF, words.Error("http.body_short", words.Count("count", p.size)))
	}
	return n, err
}

// chunkReader ends where the body does, or where its framing breaks.
type chunkReader struct {
	Dechunker
	body io.Reader
}

func (c *chunkReader) Read(b []byte) (n int, err error) {
	for n == 0 && err == nil && len(b) > 0 {
		if c.Broken() {
			return 0, io.EOF
		}
		var got int
		got, err = c.body.Read(b)
		for rest := b[:got]; len(rest) > 0; {
			var data []byte
			data, rest = c.Next(rest)
			n += copy(b[n:], data)
		}
	}
	return n, err
}
