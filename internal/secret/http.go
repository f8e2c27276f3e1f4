package secret

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/httpmsg"
	"github.com/befund/befund/internal/proxy"
	"github.com/befund/befund/internal/warc"
)

// maxSearched is the largest body that is searched for secrets. A larger one is withheld, unless it is media.
const maxSearched = 64 << 20

const (
	passwordName = `[\w.%\[\]-]*(?:passw|kennwort|passphrase|passcode)[\w.%\[\]-]*|pass|pwd?|pin|t?otp|tan`
	tokenName    = `(?:access|refresh|id|auth|session)[_-]?token|client[_-]?secret`
)

var (
	secretHeader = regexp.MustCompile(`(?i)^((proxy-)?authorization|authentication-info|.*(token|api-?key|secret|session|csrf|xsrf).*)$`)
	cookiePair   = regexp.MustCompile(`(^|;)([^=;]*=)?[^;]*`)
	framingField = regexp.MustCompile(`(?im)^(content-length|content-encoding|transfer-encoding):.*\n`)

	// In each of these, the first group is what comes before the value.
	formField = regexp.MustCompile(`(?i)((?:^|[?&;])(?:` + passwordName + `|` + tokenName + `)=)[^&\s#]+`)
	jsonField = regexp.MustCompile(`(?i)("(?:` + passwordName + `|` + tokenName + `)"\s*:\s*")(?:[^"\\]|\\.)+`)
	partField = regexp.MustCompile(`(?i)(; name="(?:` + passwordName + `|` + tokenName + `)"\r\n\r\n)[^\r]+`)
	// A response's "password" is usually a form's label, so only tokens count there.
	jsonToken = regexp.MustCompile(`(?i)("(?:` + tokenName + `)"\s*:\s*")(?:[^"\\]|\\.)+`)
)

func maskValues(text string, fields ...*regexp.Regexp) string {
	for _, field := range fields {
		text = field.ReplaceAllString(text, "${1}"+Mask)
	}
	return text
}

// head masks the start line and header fields of a message.
func (s *Set) head(head string) string {
	var out strings.Builder
	hiding := false
	for line := range strings.Lines(head) {
		content := strings.TrimRight(line, "\r\n")
		masked := content
		switch name, value, isField := strings.Cut(content, ":"); {
		case content == "", strings.HasPrefix(content, "HTTP/"):
		case out.Len() == 0:
			if parts := strings.Split(content, " "); len(parts) == 3 {
				masked = parts[0] + " " + s.URL(parts[1]) + " " + parts[2]
			}
		case hiding && (content[0] == ' ' || content[0] == '\t'): // The field before goes on.
			masked = " " + Mask
		case isField:
			masked = name + ":" + s.field(strings.ToLower(strings.TrimSpace(name)), value)
		default:
			masked = s.Text(content)
		}
		hiding = masked != content
		out.WriteString(masked + line[len(content):])
	}
	return out.String()
}

// field masks a header's value. Cookies keep their names and attributes.
func (s *Set) field(name, value string) string {
	switch name {
	case "cookie":
		return cookiePair.ReplaceAllString(value, "${1}${2}"+Mask)
	case "set-cookie":
		pair, _, _ := strings.Cut(value, ";")
		return cookiePair.ReplaceAllString(pair, "${2}"+Mask) + value[len(pair):]
	case "location", "referer", "origin":
		url := strings.TrimSpace(value)
		return strings.Replace(value, url, s.URL(url), 1)
	case "host", "content-length", "content-encoding", "transfer-encoding":
		return value
	}
	if secretHeader.MatchString(name) {
		return " " + Mask
	}
	return s.Text(value)
}

// httpMessage returns a request or response with its secrets masked, and whether there were any. A body without a
// secret keeps its bytes; one with a secret is stored decoded.
func (s *Set) httpMessage(message *io.SectionReader, socket bool) (warc.Content, bool) {
	raw, _ := proxy.ReadHead(bufio.NewReader(io.NewSectionReader(message, 0, message.Size())))
	head, header := s.head(string(raw)), proxy.ParseFields(raw)
	body := io.NewSectionReader(message, int64(len(raw)), message.Size()-int64(len(raw)))
	if socket && body.Size() > 0 {
		// Frames may be scrambled or compressed, so they cannot be searched.
		return strings.NewReader(head), true
	}
	if masked, changed := s.body(body, header, strings.HasPrefix(head, "HTTP/")); changed {
		head = strings.TrimRight(framingField.ReplaceAllString(head, ""), "\r\n")
		return strings.NewReader(head + "\r\nContent-Length: " + strconv.Itoa(len(masked)) + "\r\n\r\n" + masked), true
	}
	return proxy.Message{Head: []byte(head), Body: body}, head != string(raw)
}

func (s *Set) body(stored *io.SectionReader, header http.Header, isResponse bool) (masked string, changed bool) {
	text, whole := searchable(stored, header, isResponse)
	masked = maskValues(s.Text(text), bodyFields(isResponse)...)
	// Of a body that breaks off, only the part that was searched may pass.
	return masked, masked != text || !whole
}

func bodyFields(isResponse bool) []*regexp.Regexp {
	if isResponse {
		return []*regexp.Regexp{jsonToken}
	}
	return []*regexp.Regexp{formField, jsonField, partField}
}

// searchable returns a body decoded, as far as it can be searched. Media need no search, and count as empty.
func searchable(stored *io.SectionReader, header http.Header, isResponse bool) (text string, whole bool) {
	mime := httpmsg.MediaType(header.Get("Content-Type"))
	kind, _, _ := strings.Cut(mime, "/")
	media := kind == "image" && mime != "image/svg+xml" || kind == "audio" || kind == "video" || kind == "font"
	if stored.Size() == 0 || media && isResponse {
		return "", true
	}
	payload := io.Reader(io.NewSectionReader(stored, 0, stored.Size()))
	if strings.Contains(strings.ToLower(header.Get("Transfer-Encoding")), "chunked") {
		payload = httputil.NewChunkedReader(payload)
	}
	decoded, _, err := httpmsg.Decode(payload, header)
	if err != nil {
		return Mask, false
	}
	defer decoded.Close()
	data, err := io.ReadAll(io.LimitReader(decoded, maxSearched))
	if len(data) == maxSearched {
		return Mask, false
	}
	return string(data), err == nil
}
