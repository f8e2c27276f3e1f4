package pades

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

const maxRevisions = 2 * maxSeals

// Addition is a later revision that leaves the document as it was.
type Addition struct {
	// Start is the length of the file before it.
	Start int64
	// Seal is nil where the revision adds only validation data.
	Seal *Seal
	// ValidationData counts the certificates, CRLs, OCSP responses and index entries that it adds.
	ValidationData int
	// Page is where its signature is shown, counted from 1, or 0 for an invisible one.
	Page int
}

var revisionEnd = regexp.MustCompile(`\nstartxref\n\d+\n%%EOF\n`)

// FirstEnd returns the length of the first revision of a file that befund wrote. It goes by the bytes, since a later
// revision could disown the earlier ones.
func (f *File) FirstEnd() int64 {
	if found := revisionEnd.FindIndex(f.doc.Data); found != nil {
		return int64(found[1])
	}
	return int64(len(f.doc.Data))
}

// Since checks each revision after the first size bytes. One may add a signature or a document timestamp, with its
// field and widget, and validation data. The fault names the first thing that goes beyond that, or that is in doubt.
// Whether the seals' tokens verify is left to the caller.
func (f *File) Since(size int64) (additions []Addition, fault words.Message) {
	if size >= int64(len(f.doc.Data)) {
		return nil, fault
	}
	before, err := syntax.Open(f.doc.Data[:size])
	shown := map[int]float64{}
	for err == nil && len(before.Data) < len(f.doc.Data) {
		size = int64(len(before.Data))
		var after *syntax.Revision
		if len(additions) == maxRevisions {
			err = words.Error("pades.too_many", words.Count("limit", maxSeals))
		} else if after, err = before.Following(f.doc); err == nil {
			c := &comparison{before: before, after: after, shown: shown, Addition: Addition{Start: size}}
			if err = c.run(f); err == nil {
				additions, before = append(additions, c.Addition), after.File
			}
		}
	}
	if err != nil {
		fault = words.New("pades.later", words.Count("count", int64(len(f.doc.Data))-size), words.Count("offset", size), words.Cause(err))
	}
	return additions, fault
}

// A comparison holds one revision against the one before it.
type comparison struct {
	Addition
	before *syntax.File
	after  *syntax.Revision
	// used counts the references to each object before the revision; permitted names the objects that it may rewrite.
	used      map[int]int
	permitted map[int]bool
	widget    syntax.Object   // the reference to the new seal's widget, or nil
	shown     map[int]float64 // the share of each page that signatures have covered so far
}

func (c *comparison) run(f *File) error {
	c.used, c.permitted = c.before.References(), map[int]bool{}
	for _, step := range []func() error{func() error { return c.findSeal(f) }, c.trailer, c.catalogue, c.form, c.pages, c.store, c.rest} {
		if err := step(); c.before.Overworked() || c.after.Overworked() {
			return words.Error("pdf.too_complex")
		} else if err != nil {
			return err
		}
	}
	if c.Seal == nil && c.ValidationData == 0 {
		return words.Error("pades.update_idle")
	}
	return nil
}

func (c *comparison) findSeal(f *File) error {
	end := int64(len(c.after.Data))
	for _, s := range slices.Concat(f.Stamps, f.Signatures) {
		if s.at < c.Start || s.at >= end {
			continue
		}
		// Of a revision that is not the last, the final line end may lie on either side.
		covered := s.End()
		gap := f.doc.Data[min(covered, end):max(covered, end)]
		if c.Seal != nil || len(bytes.Trim(gap, "\r\n")) > 0 || end == int64(len(f.doc.Data)) && covered != end {
			return words.Error("pades.update_uncovered")
		}
		c.Seal = &s
	}
	return nil
}

// permit lets the revision rewrite the object that old refers to, which the caller has compared with now. An object
// that serves a second purpose may not be rewritten, and neither may one that has been replaced by another.
func (c *comparison) permit(old, now syntax.Object) {
	if ref, ok := old.(syntax.Ref); ok && now == syntax.Object(ref) && c.used[ref.Number] == 1 {
		c.permitted[ref.Number] = true
	}
}

// same requires two dictionaries to agree in all but the given keys.
func same(old, now syntax.Dict, part words.Message, except ...syntax.Name) error {
	var differing []syntax.Name
	for _, d := range []syntax.Dict{old, now} {
		for key := range d {
			if !slices.Contains(except, key) && !syntax.Equal(old[key], now[key]) {
				differing = append(differing, key)
			}
		}
	}
	if len(differing) > 0 {
		return changes(part, slices.Min(differing))
	}
	return nil
}

func changes(part words.Message, key syntax.Name) error {
	return words.Error("pades.update_changes", words.Part("part", part), words.Text("key", string(syntax.Append(nil, key[:min(len(key), 40)]))))
}

// added returns what an array has gained at its end. It must have lost nothing.
func (c *comparison) added(old, now syntax.Dict, key syntax.Name, part words.Message) (syntax.Array, error) {
	was, is := c.before.Array(old[key]), c.after.Array(now[key])
	if len(is) < len(was) || !slices.EqualFunc(was, is[:len(was)], syntax.Equal) || is == nil && c.after.Resolve(now[key]) != nil {
		return nil, changes(part, key)
	}
	c.permit(old[key], now[key])
	return is[len(was):], nil
}

func (c *comparison) roots() (old, now syntax.Dict) {
	return c.before.Dict(c.before.Trailer["Root"]), c.after.Dict(c.after.Trailer["Root"])
}

func (c *comparison) trailer() error {
	old, now := c.before.Trailer, c.after.Trailer
	if old["Encrypt"] != nil {
		return words.Error("pades.update_encrypted")
	}
	if err := same(old, now, words.New("pades.part_trailer"),
		"Size", "Prev", "ID", "Info", "XRefStm", "Type", "W", "Index", "Length", "Filter", "DecodeParms", "DocChecksum"); err != nil {
		return err
	}
	c.permit(old["Info"], now["Info"])
	return same(c.before.Dict(old["Info"]), c.after.Dict(now["Info"]), words.New("pades.part_info"), "Producer", "ModDate")
}

// catalogue also lets a signer declare the version of PDF that signatures need.
func (c *comparison) catalogue() error {
	old, now := c.roots()
	part := words.New("pades.part_catalogue")
	if root, ok := c.before.Trailer["Root"].(syntax.Ref); ok {
		c.permitted[root.Number] = true
	}
	if err := same(old, now, part, "AcroForm", "DSS", "Extensions", "Version", "Metadata"); err != nil {
		return err
	}
	if _, isName := now["Version"].(syntax.Name); !isName && !syntax.Equal(old["Version"], now["Version"]) {
		return changes(part, "Version")
	}
	c.permit(old["Extensions"], now["Extensions"])
	c.permit(old["Metadata"], now["Metadata"])
	if !sameMetadata(c.before, c.after.File, old["Metadata"], now["Metadata"]) {
		return changes(part, "Metadata")
	}
	return nil
}

// rest refuses each object that the steps before have not accounted for. Defining an object that the document
// referred to in vain changes the document, too.
func (c *comparison) rest() error {
	reached := c.after.References()
	for _, number := range c.after.Written {
		ref := syntax.Ref{Number: number}
		old, now := c.before.Resolve(ref), c.after.Resolve(ref)
		switch {
		case c.permitted[number] && now != nil, now != nil && syntax.Equal(old, now):
		case old != nil || c.used[number] > 0:
			return words.Error("pades.update_rewrites", words.Count("number", number))
		case now != nil && reached[number] == 0:
			return words.Error("pades.update_orphan", words.Count("number", number))
		}
	}
	return nil
}
