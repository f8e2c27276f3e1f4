// Package defect recognises a capture that passes for a whole page and is none, so that dating and comparing agree on it.
package defect

import (
	"net/http"
	"strconv"

	"github.com/befund/befund/evidence"
)

// codingOverhead is more than compression adds to a body that it cannot shrink.
const codingOverhead = 64

// Short reports whether an archive served fewer bytes, once decoded, than the site had announced. The archive's own
// reply is whole then, so nothing else marks the capture as truncated.
func Short(c evidence.Capture, header http.Header, decoded int64) bool {
	announced, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	return err == nil && c.Archived != nil && announced > max(decoded, c.Size)+codingOverhead
}
