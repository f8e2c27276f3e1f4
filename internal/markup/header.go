package markup

import (
	"fmt"
	"net/http"
)

// ContentType returns the Content-Type that a browser goes by: the last of several, with an earlier one's charset if
// it has none. Without any, it returns the fallback.
func ContentType(header http.Header, fallback string) string {
	var contentType string
	for _, value := range header.Values("Content-Type") {
		if value != "" && (mediaType(value) != mediaType(contentType) || charsetParameter(value) != "") {
			contentType = value
		}
	}
	if contentType == "" {
		return fallback
	}
	return contentType
}

// IsPart reports whether a response holds only a range of its file.
func IsPart(status int, header http.Header) bool {
	if status != http.StatusPartialContent {
		return false
	}
	var last, size int64
	_, err := fmt.Sscanf(header.Get("Content-Range"), "bytes 0-%d/%d", &last, &size)
	return err != nil || last+1 != size
}
