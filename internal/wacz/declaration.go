package wacz

import (
	"io"
	"io/fs"
	"slices"
	"strings"
)

// The files that befund adds to a WACZ, beside those of the case.
const (
	DeclarationFile = "bundle.json"
	ReadmeFile      = "README.txt"
	SumsFile        = "SHA256SUMS"
	CertificatesDir = "certificates/"
	PlaybackFile    = ArchiveDir + "playback.warc.gz"
)

// FieldDerived marks a WARC record that was written only for playback, and names the capture that it copies.
const FieldDerived = "Befund-Derived-From"

// The reasons for withholding a file.
const (
	Secret      = "secret"
	Interrupted = "interrupted"
	NotSelected = "not-selected"
)

// Declaration is the content of bundle.json: how a bundle differs from the folder of its case.
type Declaration struct {
	Case     string     `json:"case"`
	Entries  int        `json:"entries"`
	Head     string     `json:"head"`
	Moved    []Moved    `json:"moved"`
	Withheld []Withheld `json:"withheld"`
}

// Moved is a file of the case that lies where players look for it.
type Moved struct {
	Path string `json:"path"`
	To   string `json:"to"`
}

// Withheld is a file of the case that was left out.
type Withheld struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
	Reason string `json:"reason"`
}

// IsDerived reports whether a file of a bundle is one that export writes, and so no evidence.
func IsDerived(name string) bool {
	return strings.HasPrefix(name, CertificatesDir) ||
		slices.Contains([]string{DeclarationFile, ReadmeFile, SumsFile, PlaybackFile, IndexFile, PagesFile}, name)
}

// IsBundle reports whether a file is one of befund's bundles, or what is left of one.
func IsBundle(r io.ReaderAt, size int64) bool {
	if !IsZIP(r) {
		return false
	}
	a, err := Reopen(r, size)
	if err != nil {
		return beginsWith(r, DeclarationFile)
	}
	_, noChain := fs.Stat(a, "custody")
	return beginsWith(r, DeclarationFile) || a.files[ManifestFile] != nil && (noChain == nil || a.files[DeclarationFile] != nil && a.files["case.json"] != nil)
}
