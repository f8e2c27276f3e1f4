package httpmsg

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	// trialLen is how much of a body is tried where its coding has no signature.
	trialLen = 4 << 10
	// maxZstdWindow is eight times what RFC 9659 lets a server use.
	maxZstdWindow = 64 << 20
)

type coding struct {
	// signed recognises the coding's first bytes. It is nil for a coding that may begin with anything.
	signed func(start []byte) bool
	open   func(*bufio.Reader) (io.ReadCloser, error)
}

var codings = map[string]coding{
	"gzip":    {isGzip, openGzip},
	"x-gzip":  {isGzip, openGzip},
	"zstd":    {isZstd, openZstd},
	"deflate": {nil, openDeflate},
	"br":      {nil, openBrotli},
}

// fits reports whether a body with this start should be decoded. Bytes that are neither valid nor recognisable as
// anything else fit, so that they end in an error.
func (c coding) fits(start []byte) bool {
	if c.signed != nil {
		return c.signed(start)
	}
	if !recognisable(start) {
		return true
	}
	input := bufio.NewReader(bytes.NewReader(start))
	decoder, err := c.open(input)
	if err != nil {
		return false
	}
	defer decoder.Close()
	n, err := io.CopyN(io.Discard, decoder, 1<<20)
	if errors.Is(err, io.EOF) {
		return input.Buffered() == 0
	}
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF) && n > 0 && len(start) == trialLen
}

// recognisable reports whether bytes are text or begin as a common file format does.
func recognisable(start []byte) bool {
	return http.DetectContentType(start) != "application/octet-stream"
}

// plainlyUndone reports whether a body evidently lacks the outermost coding of its Content-Encoding.
func plainlyUndone(encoding string, start []byte) bool {
	c, known := codings[strings.ToLower(strings.TrimSpace(encoding[strings.LastIndexByte(encoding, ',')+1:]))]
	switch {
	case !known || len(start) < 4:
		return false
	case c.signed != nil:
		return !c.signed(start)
	}
	return recognisable(start) && !c.fits(start)
}

func isGzip(b []byte) bool { return bytes.HasPrefix(b, []byte{0x1f, 0x8b}) }

func isZstd(b []byte) bool {
	skippable := len(b) >= 4 && b[0]&0xf0 == 0x50 && string(b[1:4]) == "\x2a\x4d\x18"
	return skippable || bytes.HasPrefix(b, []byte{0x28, 0xb5, 0x2f, 0xfd})
}

// gzipMembers reads on through further members but, as browsers do, ignores other bytes after a whole one.
type gzipMembers struct {
	*gzip.Reader
	input *bufio.Reader
}

func openGzip(input *bufio.Reader) (io.ReadCloser, error) {
	g := gzipMembers{new(gzip.Reader), input}
	return g, g.next()
}

func (g gzipMembers) next() error {
	err := g.Reset(g.input)
	g.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (g gzipMembers) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		if start, _ := g.input.Peek(2); isGzip(start) {
			err = g.next()
		}
	}
	return n, err
}

// openDeflate accepts the bare stream that many servers send in place of the zlib format.
func openDeflate(input *bufio.Reader) (io.ReadCloser, error) {
	if b, _ := input.Peek(2); len(b) == 2 && b[0]&0x8f == 8 && (int(b[0])<<8|int(b[1]))%31 == 0 {
		return zlib.NewReader(input)
	}
	return flate.NewReader(input), nil
}

func openBrotli(input *bufio.Reader) (io.ReadCloser, error) {
	return io.NopCloser(brotli.NewReader(input)), nil
}

func openZstd(input *bufio.Reader) (io.ReadCloser, error) {
	d, err := zstd.NewReader(input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}
