package pades

import (
	"bytes"
	"encoding/asn1"
	"slices"

	"github.com/befund/befund/internal/pdf/syntax"
)

// Store is the validation data of a document security store (DSS), each piece in DER.
type Store struct{ Certificates, CRLs, OCSP [][]byte }

var storeKeys = []syntax.Name{"Certs", "CRLs", "OCSPs"}

// maxStored bounds the pieces of one kind that are read from a file.
const maxStored = 500

// Store returns the validation data of the file's newest revision.
func (f *File) Store() Store {
	store := f.doc.Dict(f.doc.Dict(f.doc.Trailer["Root"])["DSS"])
	return Store{stored(f.doc, store["Certs"]), stored(f.doc, store["CRLs"]), stored(f.doc, store["OCSPs"])}
}

// All returns the pieces of every kind.
func (s Store) All() [][]byte { return slices.Concat(s.Certificates, s.CRLs, s.OCSP) }

func stored(doc *syntax.File, list syntax.Object) (pieces [][]byte) {
	refs := doc.Array(list)
	for _, ref := range refs[:min(len(refs), maxStored)] {
		if data := streamData(doc, ref); len(data) > 0 && data[0] == 0x30 {
			pieces = append(pieces, data)
		}
	}
	return pieces
}

func streamData(doc *syntax.File, o syntax.Object) []byte {
	s, _ := doc.Resolve(o).(syntax.Stream)
	data, _ := doc.Decode(s)
	return data
}

// isValidationData checks the outer form only: what a piece is worth is decided where it is used.
func isValidationData(key syntax.Name, data []byte) bool {
	var shape any = new(struct {
		Signed, Algorithm asn1.RawValue
		Signature         asn1.BitString
	})
	if key == "OCSPs" {
		shape = new(struct {
			Status asn1.Enumerated
			Body   asn1.RawValue
		})
	}
	rest, err := asn1.Unmarshal(data, shape)
	return err == nil && len(rest) == 0
}

// write adds what the file's store lacks.
func (s Store) write(doc *syntax.File, w *syntax.Writer, catalogue syntax.Dict) {
	store, grown := doc.Dict(catalogue["DSS"]), false
	if store == nil {
		store = syntax.Dict{"Type": syntax.Name("DSS")}
	}
	for i, pieces := range [][][]byte{s.Certificates, s.CRLs, s.OCSP} {
		key := storeKeys[i]
		has, refs := stored(doc, store[key]), doc.Array(store[key])
		for _, piece := range pieces {
			if !slices.ContainsFunc(has, func(other []byte) bool { return bytes.Equal(other, piece) }) {
				has, refs = append(has, piece), append(refs, w.Add(syntax.Stream{Data: piece}))
				store[key], grown = refs, true
			}
		}
	}
	if ref, indirect := catalogue["DSS"].(syntax.Ref); grown && indirect {
		w.Put(ref, store)
	} else if grown {
		catalogue["DSS"] = w.Add(store)
	}
}
