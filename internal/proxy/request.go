package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxHead leaves room for the longest URL that Chromium sends.
	maxHead = 4 << 20
	maxBody = 256 << 20
)

var errMalformed = errors.New("malformed HTTP message")

// Request is one request as the browser sent it.
type Request struct {
	Method string
	// URL is absolute and spelt as the browser spelt it. A WebSocket's has the scheme http or https.
	URL    string
	Secure bool
	// Host is the origin's name and port.
	Host   string
	Header http.Header
	// Head is what the browser would have sent to the origin itself: the target is a path, and Proxy-Connection is
	// called Connection. Order, letter case and values are the browser's.
	Head []byte
	Body *Spool
	// BodySHA256 is empty if there is no body.
	BodySHA256 string
}

// IsWebSocket reports whether the request opens a WebSocket.
func (r *Request) IsWebSocket() bool { return strings.EqualFold(r.Header.Get("Upgrade"), "websocket") }

// IsNavigation reports whether the browser wants a document for a window or frame.
func (r *Request) IsNavigation() bool { return r.Header.Get("Upgrade-Insecure-Requests") != "" }

// IsPreflight reports whether the request is the browser's CORS question before another.
func (r *Request) IsPreflight() bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}

// NewRequest returns a GET request of befund's own, for a URL in the browser's spelling. Each field is "Name: value".
// A user name and password in the URL become an Authorization field, as in a browser.
func NewRequest(address string, fields ...string) (*Request, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		login, err := url.PathUnescape(user + ":" + password)
		if err != nil {
			login = user + ":" + password
		}
		fields = append(slices.Clip(fields), "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(login)))
		address, authority = scheme+"://"+rest[at+1:], authority[at+1:]
	}
	lines := append([]string{"GET " + address + " HTTP/1.1", "Host: " + authority, "Connection: keep-alive"}, fields...)
	if strings.ContainsAny(strings.Join(lines, ""), "\r\n") {
		return nil, errMalformed
	}
	return readRequest(bufio.NewReader(strings.NewReader(strings.Join(lines, "\r\n")+"\r\n\r\n")), "")
}

// readRequest does without net/http, which would reorder the headers and refuse paths that browsers send, like /100%.
func readRequest(in *bufio.Reader, origin string) (*Request, error) {
	head, err := ReadHead(in)
	if err != nil {
		return nil, err
	}
	line, fields, _ := bytes.Cut(head, []byte("\n"))
	parts := strings.Split(strings.TrimSuffix(string(line), "\r"), " ")
	if len(parts) != 3 || !strings.HasPrefix(parts[2], "HTTP/1.") {
		return nil, errMalformed
	}
	r := &Request{Method: parts[0], Body: new(Spool)}
	if r.Method == http.MethodConnect && origin == "" {
		r.Host = parts[1]
		return r, nil
	}
	path, err := r.locate(origin + parts[1])
	if err != nil {
		return nil, err
	}
	r.Head = append([]byte(r.Method+" "+path+" "+parts[2]+"\r\n"), fields...)
	r.Head = bytes.Replace(r.Head, []byte("\nProxy-Connection:"), []byte("\nConnection:"), 1)
	r.Header = ParseFields(r.Head)
	if err := r.readBody(in); err != nil {
		r.Body.Close()
		return nil, err
	}
	return r, nil
}

// locate fills in where the request goes, and returns its path and query.
func (r *Request) locate(address string) (string, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, path, _ := strings.Cut(rest, "/")
	port := map[string]string{"http": "80", "https": "443"}[scheme]
	if port == "" || authority == "" {
		return "", errMalformed
	}
	r.Secure = scheme == "https"
	r.URL = scheme + "://" + strings.TrimSuffix(authority, ":"+port) + "/" + path
	r.Host = authority
	if _, _, err := net.SplitHostPort(authority); err != nil {
		r.Host += ":" + port
	}
	return "/" + path, nil
}

// readBody knows only Content-Length, since Chromium sends no chunked requests over HTTP/1.1.
func (r *Request) readBody(in io.Reader) error {
	length, err := strconv.ParseInt(cmp.Or(r.Header.Get("Content-Length"), "0"), 10, 64)
	if err != nil || length < 0 || length > maxBody || r.Header.Get("Transfer-Encoding") != "" {
		return errMalformed
	}
	if length == 0 {
		return nil
	}
	hash := sha256.New()
	if _, err := io.CopyN(io.MultiWriter(r.Body, hash), in, length); err != nil {
		return err
	}
	r.BodySHA256 = hex.EncodeToString(hash.Sum(nil))
	return nil
}

// ReadHead returns the bytes of a message up to and including its first empty line. With an error it returns what
// came before.
func ReadHead(in *bufio.Reader) ([]byte, error) {
	var head []byte
	for len(head) < maxHead {
		part, err := in.ReadSlice('\n')
		head = append(head, part...)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return head, err
		}
		if bytes.HasSuffix(head, []byte("\n\r\n")) || bytes.HasSuffix(head, []byte("\n\n")) {
			return head, nil
		}
	}
	return head, errMalformed
}

// ParseFields returns the header fields of a head, passing over lines that are none, as browsers do.
func ParseFields(head []byte) http.Header {
	header := http.Header{}
	_, fields, _ := strings.Cut(string(head), "\n")
	for line := range strings.Lines(fields) {
		if name, value, ok := strings.Cut(line, ":"); ok && line[0] != ' ' && line[0] != '\t' {
			header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return header
}
