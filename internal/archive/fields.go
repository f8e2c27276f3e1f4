// Package archive reads what web archives send: index replies in their dialects, link format and playback replies.
// It reaches no network. The client and the case's index both read through it, so they cannot disagree.
package archive

// The WARC fields that say what a stored exchange with an archive was for.
const (
	FieldArchive = "Befund-Archive"
	FieldDialect = "Befund-Dialect"
	FieldPurpose = "Befund-Purpose"
	// FieldPlayback is the address to which a timestamp and URL, or a Common Crawl file name, are appended.
	FieldPlayback = "Befund-Playback"
	// FieldURL is the archived URL that was asked about. FieldMatch, FieldFrom and FieldTo complete an index query's scope.
	FieldURL   = "Befund-URL"
	FieldMatch = "Befund-Match"
	FieldFrom  = "Befund-From"
	FieldTo    = "Befund-To"
	// FieldCollection is the Common Crawl crawl whose index was asked.
	FieldCollection = "Befund-Collection"
)

// Dialect is the way in which an archive is spoken to.
type Dialect string

// The dialects.
const (
	Wayback     Dialect = "wayback"
	Pywb        Dialect = "pywb"
	Memento     Dialect = "memento"
	CommonCrawl Dialect = "commoncrawl"
)

// The values of FieldPurpose.
const (
	ForIndex    = "index"
	ForPlayback = "playback"
	ForRecord   = "record" // a ranged request for one WARC record
	ForSave     = "save"
	// ForOrientation marks an exchange that yields no capture, such as a count of pages or the head of a capture that
	// the case already holds.
	ForOrientation = "orientation"
	// ForOutcome marks the metadata record that closes a query and says how it ended.
	ForOutcome = "outcome"
)
