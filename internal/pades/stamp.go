package pades

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

const (
	subFilter = syntax.Name("ETSI.RFC3161")

	usualRoom = 20 << 10 // for a token with its whole chain
	maxRoom   = 1 << 20
	attempts  = 3
	// noRange holds the place of the byte range, which is known only once the file is complete.
	noRange = "[0 0000000000 0000000000 0000000000]"
)

// Stamp returns the file with a document timestamp appended, and leaves its bytes as they are.
//
// It calls token with the hash to be stamped, for an authority's reply or a bare token. If that does not fit the room
// kept for it, it calls again with the hash of a roomier file. An error from token is returned as it is.
func Stamp(pdf []byte, token func(sha256 [32]byte) ([]byte, error)) ([]byte, error) {
	return Store{}.Stamp(pdf, token)
}

// Stamp is [Stamp] with validation data in the same revision, so that the timestamp still covers the whole file.
func (s Store) Stamp(pdf []byte, token func(sha256 [32]byte) ([]byte, error)) ([]byte, error) {
	seal := syntax.Dict{"Type": syntax.Name("DocTimeStamp"), "SubFilter": subFilter}
	return addSeal(pdf, seal, s, func(sum [32]byte) ([]byte, error) { return ask(token, sum) })
}

func addSeal(pdf []byte, seal syntax.Dict, store Store, contents func([32]byte) ([]byte, error)) ([]byte, error) {
	doc, err := syntax.Open(pdf)
	if err != nil {
		return nil, err
	}
	if doc.Trailer["Encrypt"] != nil {
		return nil, words.Error("pades.encrypted")
	}
	for room, attempt := usualRoom, 1; ; attempt++ {
		file, gap, err := prepare(doc, seal, store, room)
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		hash.Write(file[:gap.Offset])
		hash.Write(file[gap.Offset+gap.Length:])
		bare, err := contents([32]byte(hash.Sum(nil)))
		if err != nil {
			return nil, err
		}
		if len(bare) <= room {
			copy(file[gap.Offset+1:], spell(bare))
			return file, nil
		}
		if room = len(bare) + len(bare)/4; room > maxRoom || attempt == attempts {
			return nil, words.Error("pades.token_too_large", words.Bytes("size", int64(len(bare))))
		}
	}
}

func ask(token func([32]byte) ([]byte, error), sum [32]byte) ([]byte, error) {
	reply, err := token(sum)
	if err != nil {
		return nil, err
	}
	bare, err := stamp.Token(reply)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(bare, sum[:]) {
		return nil, words.Error("pades.other_hash")
	}
	return bare, nil
}

// prepare appends the revision that holds the seal, and returns the file with the place of its empty /Contents.
func prepare(doc *syntax.File, kind syntax.Dict, store Store, room int) (file []byte, gap Range, err error) {
	root, _ := doc.Trailer["Root"].(syntax.Ref)
	catalogue := doc.Dict(root)
	pageRef, page := firstPage(doc, catalogue)
	if page == nil {
		return nil, Range{}, words.Error("pades.no_page")
	}
	w := doc.Update(2*room + 8<<10)
	empty := syntax.Bytes(make([]byte, room))
	start := len(w.Data)
	d := syntax.Dict{"Filter": syntax.Name("Adobe.PPKLite"), "ByteRange": syntax.Word(noRange), "Contents": empty, "Prop_Build": build()}
	maps.Copy(d, kind)
	seal, name := w.Add(d), "Signature"
	if isStamp(d) {
		name = "Timestamp"
	}
	rangeAt := start + bytes.Index(w.Data[start:], []byte(noRange))
	gap = Range{int64(start + bytes.Index(w.Data[start:], empty.Raw)), int64(len(empty.Raw))}

	const printedAndLocked = 4 | 128
	field := w.Add(syntax.Dict{
		"Type": syntax.Name("Annot"), "Subtype": syntax.Name("Widget"), "FT": syntax.Name("Sig"),
		"T": syntax.Text(fmt.Sprintf("%s-%d", name, seal.Number)), "V": seal, "P": pageRef,
		"F": syntax.Int(printedAndLocked), "Rect": syntax.Array(slices.Repeat([]syntax.Object{syntax.Int(0)}, 4)),
	})
	if appendTo(doc, w, page, "Annots", field) {
		w.Put(pageRef, page)
	}
	addToForm(doc, w, catalogue, field)
	store.write(doc, w, catalogue)
	if catalogue["Extensions"] == nil {
		catalogue["Extensions"] = syntax.Dict{"ESIC": syntax.Dict{"BaseVersion": syntax.Name("1.7"), "ExtensionLevel": syntax.Int(1)}}
	}
	w.Put(root, catalogue)

	file = w.Finish(nextTrailer(doc))
	after := gap.Offset + gap.Length
	copy(file[rangeAt:], fmt.Sprintf("%-*s", len(noRange), fmt.Sprintf("[0 %d %d %d]", gap.Offset, after, int64(len(file))-after)))
	return file, gap, nil
}

func firstPage(doc *syntax.File, catalogue syntax.Dict) (syntax.Ref, syntax.Dict) {
	const maxDepth = 64
	node := catalogue["Pages"]
	for range maxDepth {
		d := doc.Dict(node)
		if ref, ok := node.(syntax.Ref); ok && d["Type"] == syntax.Name("Page") {
			return ref, d
		}
		kids := doc.Array(d["Kids"])
		if len(kids) == 0 {
			break
		}
		node = kids[0]
	}
	return syntax.Ref{}, nil
}

// appendTo adds to an array of a dictionary, and reports whether the dictionary itself changed. An array that is an
// object of its own stays one, since validators of earlier signatures allow no other change.
func appendTo(doc *syntax.File, w *syntax.Writer, d syntax.Dict, key syntax.Name, o syntax.Object) bool {
	list := doc.Array(d[key])
	if ref, ok := d[key].(syntax.Ref); ok && list != nil {
		w.Put(ref, append(list, o))
		return false
	}
	d[key] = append(list, o)
	return true
}

func addToForm(doc *syntax.File, w *syntax.Writer, catalogue syntax.Dict, field syntax.Ref) {
	const signedAppendOnly = 3
	form := doc.Dict(catalogue["AcroForm"])
	ref, indirect := catalogue["AcroForm"].(syntax.Ref)
	if form == nil {
		form = syntax.Dict{}
		ref, indirect = w.Reserve(), true
	}
	appendTo(doc, w, form, "Fields", field)
	form["SigFlags"] = syntax.Int(signedAppendOnly)
	if catalogue["AcroForm"] = form; indirect {
		catalogue["AcroForm"] = ref
		w.Put(ref, form)
	}
}

// nextTrailer keeps the first half of the file's ID, which names the document, and renews the second.
func nextTrailer(doc *syntax.File) syntax.Dict {
	sum := sha256.Sum256(doc.Data)
	id := syntax.Array{syntax.Bytes(sum[:16]), syntax.Bytes(sum[:16])}
	if old := doc.Array(doc.Trailer["ID"]); len(old) > 0 {
		id[0] = old[0]
	}
	trailer := syntax.Dict{"Root": doc.Trailer["Root"], "ID": id}
	if info := doc.Trailer["Info"]; info != nil {
		trailer["Info"] = info
	}
	return trailer
}
