package wacz

import (
	"archive/zip"
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// The names that the format fixes.
const (
	ManifestFile = "datapackage.json"
	DigestFile   = "datapackage-digest.json"
	ArchiveDir   = "archive/"
	IndexFile    = "indexes/index.cdxj"
	PagesFile    = "pages/pages.jsonl"
	// HashPrefix stands before a SHA-256 in hexadecimal.
	HashPrefix = "sha256:"
)

// Manifest is the content of datapackage.json.
type Manifest struct {
	Profile      string     `json:"profile"`
	Version      string     `json:"wacz_version"`
	Title        string     `json:"title,omitempty"`
	Description  string     `json:"description,omitempty"`
	Created      time.Time  `json:"created"`
	Software     string     `json:"software"`
	MainPageURL  string     `json:"mainPageUrl,omitempty"`
	MainPageDate time.Time  `json:"mainPageDate,omitzero"`
	Resources    []Resource `json:"resources"`
}

// Resource is a file as the manifest lists it.
type Resource struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Hash  string `json:"hash"`
	Bytes int64  `json:"bytes"`
}

// SHA256 returns the hash without its prefix.
func (r Resource) SHA256() string { return strings.TrimPrefix(r.Hash, HashPrefix) }

// Digest is the content of datapackage-digest.json.
type Digest struct {
	Path       string     `json:"path"`
	Hash       string     `json:"hash"`
	SignedData *Signature `json:"signedData,omitempty"`
	// Packages older than signedData have these two here.
	Signature string `json:"signature,omitempty"`
	PublicKey string `json:"publicKey,omitempty"`
}

// Writer writes a WACZ 1.1.1. It compresses nothing, since players read records by their offsets.
type Writer struct {
	out      *bufio.Writer
	zip      *zip.Writer
	manifest Manifest
}

// NewWriter starts a package. The manifest needs neither profile nor version nor resources.
func NewWriter(w io.Writer, manifest Manifest) *Writer {
	manifest.Profile, manifest.Version = "data-package", "1.1.1"
	out := bufio.NewWriterSize(w, 64<<10)
	return &Writer{out: out, zip: zip.NewWriter(out), manifest: manifest}
}

// Add packs and lists what write writes, hashing it on the way.
func (w *Writer) Add(name string, write func(io.Writer) error) (Resource, error) {
	packed, err := w.create(name)
	if err != nil {
		return Resource{}, err
	}
	hash := sha256.New()
	counted := &Counter{Writer: io.MultiWriter(packed, hash)}
	if err := write(counted); err != nil {
		return Resource{}, err
	}
	// A data package allows only lower case in a name.
	r := Resource{Name: strings.ToLower(path.Base(name)), Path: name, Hash: HashPrefix + hex.EncodeToString(hash.Sum(nil)), Bytes: counted.N}
	w.manifest.Resources = append(w.manifest.Resources, r)
	return r, nil
}

// AddBytes is [Writer.Add] for content in memory.
func (w *Writer) AddBytes(name string, data []byte) error {
	_, err := w.Add(name, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
	return err
}

func (w *Writer) create(name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Store, Modified: w.manifest.Created}
	header.SetMode(0o644)
	return w.zip.CreateHeader(header)
}

// Resources returns the files added so far.
func (w *Writer) Resources() []Resource { return w.manifest.Resources }

// Close writes the manifest and its digest, and returns the manifest's SHA-256. Main is the page that a player opens.
func (w *Writer) Close(main Page) (string, error) {
	w.manifest.MainPageURL, w.manifest.MainPageDate = main.URL, main.Time
	manifest := JSON(w.manifest, "  ")
	sum := sha256.Sum256(manifest)
	hash := hex.EncodeToString(sum[:])
	for _, f := range []struct {
		name string
		data []byte
	}{{ManifestFile, manifest}, {DigestFile, JSON(Digest{Path: ManifestFile, Hash: HashPrefix + hash}, "  ")}} {
		packed, err := w.create(f.name)
		if err == nil {
			_, err = packed.Write(f.data)
		}
		if err != nil {
			return "", err
		}
	}
	if err := w.zip.Close(); err != nil {
		return "", err
	}
	return hash, w.out.Flush()
}

// JSON encodes a value that holds only what JSON can say, with a line break at its end.
func JSON(v any, indent string) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	e.SetIndent("", indent)
	if err := e.Encode(v); err != nil {
		panic(err)
	}
	return b.Bytes()
}

// Counter counts the bytes written through it.
type Counter struct {
	io.Writer
	N int64
}

func (c *Counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.N += int64(n)
	return n, err
}

// ReadManifest reads the manifest of one of our own packages.
func ReadManifest(fsys fs.FS) (m Manifest, err error) {
	const limit = 64 << 20
	f, err := fsys.Open(ManifestFile)
	if err != nil {
		return m, err
	}
	defer f.Close()
	err = json.NewDecoder(io.LimitReader(f, limit)).Decode(&m)
	return m, err
}
