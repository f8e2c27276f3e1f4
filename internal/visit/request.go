package visit

import (
	"time"

	"github.com/befund/befund/internal/words"
)

// Request is one request that reached befund's proxy, and what became of it.
type Request struct {
	Time   time.Time `json:"time"`
	Method string    `json:"method"`
	URL    string    `json:"url"`
	// BodySHA256 is the hash of the request's body. It is left out where the body held a secret, which could be
	// guessed from its hash.
	BodySHA256 string `json:"body_sha256,omitempty"`
	// Kind is the browser's word for what it wanted, in lower case: document, frame, stylesheet, image, script, font,
	// media, fetch, xhr, eventsource, websocket, preflight, other and a few more.
	Kind string `json:"kind"`
	// By is ByPage, ByBrowser (the default favicon) or ByBefund (a file fetched to complete the capture). Only the
	// page's requests are its elements.
	By Actor `json:"by"`
	// After is the number of actions that had begun before the request.
	After int `json:"after,omitempty"`

	Outcome Outcome `json:"outcome"`
	Status  int     `json:"status,omitempty"`
	MIME    string  `json:"mime,omitempty"`
	// Location is a redirect's target as the response states it.
	Location string `json:"location,omitempty"`
	// Size counts the body's bytes as they were passed to the browser.
	Size int64 `json:"size,omitempty"`
	// Truncated is true if the body lacks its end.
	Truncated bool `json:"truncated,omitempty"`
	// Reason says why the request failed, is missing or was cut short.
	Reason words.Message `json:"reason,omitzero"`

	// Connection is the number of the live connection that carried the request.
	Connection int `json:"connection,omitempty"`
	// Capture is the ID of the capture that a replay served, and Captured its time.
	Capture  string    `json:"capture,omitempty"`
	Captured time.Time `json:"captured,omitzero"`
	// ServedURL is that capture's URL where it is not the one asked for.
	ServedURL string `json:"served_url,omitempty"`
	// Rules names the cache-buster rules by which the capture was found, if there was no exact match.
	Rules []string `json:"rules,omitempty"`
}

// Outcome is what became of a request.
type Outcome string

// The first two outcomes are those of a live visit, the others those of a replay.
const (
	Recorded Outcome = "recorded"
	Failed   Outcome = "failed"
	Served   Outcome = "served"
	Missing  Outcome = "missing"
	// Answered is for a CORS preflight, which a replay grants without a capture.
	Answered Outcome = "answered"
)

// IsElement reports whether the page asked for this as one of its parts.
func (r Request) IsElement() bool {
	return r.By == ByPage && r.Kind != "document" && r.Kind != "preflight"
}

// Connection is one connection to an origin.
type Connection struct {
	// Number counts from 1 within the visit.
	Number int       `json:"number"`
	Opened time.Time `json:"opened"`
	// Host is the origin's name and port.
	Host string `json:"host"`
	// DNS holds the addresses that the resolver gave. It is empty for an IP address, and behind an upstream proxy,
	// which resolves names itself.
	DNS []string `json:"dns,omitempty"`
	// Peer is the address at the other end: the origin's, or the upstream proxy's if Proxied.
	Peer    string `json:"peer"`
	Local   string `json:"local"`
	Proxied bool   `json:"proxied,omitempty"`
	TLS     *TLS   `json:"tls,omitempty"`
}

// TLS is what the origin presented on one connection.
type TLS struct {
	Version string `json:"version"`
	Cipher  string `json:"cipher"`
	// Valid is true if the chain reaches a trusted root, names the host and is in date. Revocation is not checked.
	Valid   bool          `json:"valid"`
	Problem words.Message `json:"problem,omitzero"`
	// Chain is the chain as it was sent, the server's own certificate first.
	Chain []Certificate `json:"chain"`
	// Root is the trusted root that a valid chain reached.
	Root *Certificate `json:"root,omitempty"`
}

// Certificate sums up one certificate. The WARC file holds each chain in full.
type Certificate struct {
	Subject   string    `json:"subject"`
	Issuer    string    `json:"issuer"`
	Serial    string    `json:"serial"`
	NotBefore time.Time `json:"not_before"`
	NotAfter  time.Time `json:"not_after"`
	SHA256    string    `json:"sha256"`
}
