package restore

import (
	"crypto/sha256"
	"encoding/hex"
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
)

// form is how a body is written. A browser goes by a local file's extension, so only a body whose links are rewritten
// gets one that makes it a document, and none gets one that a system would run.
type form struct {
	format    markup.Format
	extension string
}

var extensions = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp", "image/avif": ".avif", "image/bmp": ".bmp",
	"image/x-icon": ".ico", "image/vnd.microsoft.icon": ".ico", "application/pdf": ".pdf", "font/woff": ".woff", "font/woff2": ".woff2",
	"font/ttf": ".ttf", "font/otf": ".otf", "video/mp4": ".mp4", "video/webm": ".webm", "audio/mpeg": ".mp3", "application/ogg": ".ogg",
	"audio/wave": ".wav", "text/vtt": ".vtt",
}

// kept are the extensions of a URL that its file may have too.
var kept = strings.Fields(".zip .gz .tar .7z .doc .docx .xls .xlsx .ppt .pptx .odt .ods .odp .rtf .epub .eot .tif .tiff .mov .avi .m4a .flac .ps")

func formOf(start []byte, contentType, address string, stylesheet bool) form {
	declared, _, _ := mime.ParseMediaType(contentType)
	switch format := markup.FormatOf(start, contentType); {
	case format == markup.CSS, stylesheet && format != markup.Binary && !markup.LooksLikeHTML(start):
		return form{markup.CSS, ".css"}
	case format.IsHTML():
		return form{markup.HTML, ".html"}
	case format == markup.SVG:
		return form{markup.SVG, ".svg"}
	case format != markup.Binary && extensions[declared] == "":
		return form{markup.Plain, ".txt"}
	}
	for _, kind := range []string{http.DetectContentType(start), declared} {
		if extension, ok := extensions[kind]; ok {
			return form{markup.Binary, extension}
		}
	}
	address, _, _ = strings.Cut(address, "?")
	if own := strings.ToLower(path.Ext(address)); slices.Contains(kept, own) {
		return form{markup.Binary, own}
	}
	return form{markup.Binary, ".bin"}
}

const maxStem = 40

var (
	unsafe  = regexp.MustCompile(`[^a-z0-9]+`)
	umlauts = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss")
)

// name returns a new path of at most 70 characters. All files lie in one folder, have only small letters, digits and
// hyphens, and end in a hash, so that none is another's folder, another's twin or the name of a device.
func (w *walk) name(c evidence.Capture, extension string) string {
	stem := c.URL
	if u, err := url.Parse(c.URL); err == nil {
		stem = u.Path
	}
	stem = strings.TrimSuffix(umlauts.Replace(strings.ToLower(stem)), extension)
	stem = strings.Trim(unsafe.ReplaceAllString(stem, "-"), "-")
	if stem = strings.TrimLeft(stem[max(0, len(stem)-maxStem):], "-"); stem == "" {
		stem = "index"
	}
	for try := 0; ; try++ {
		sum := sha256.Sum256([]byte(c.URL + " " + c.SHA256 + " " + strconv.Itoa(try)))
		if name := filesDir + "/" + stem + "-" + hex.EncodeToString(sum[:4]) + extension; !w.names[name] {
			w.names[name] = true
			return name
		}
	}
}
