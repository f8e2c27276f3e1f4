package pades

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/befund/befund/internal/pdf/syntax"
)

const rdf = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

// bookkeeping names the XMP properties that a signing program brings up to date.
var bookkeeping = []string{"ModifyDate", "MetadataDate", "Producer", "InstanceID", "DocumentID", "xmptk"}

func sameMetadata(before, after *syntax.File, old, now syntax.Object) bool {
	if syntax.Equal(before.Resolve(old), after.Resolve(now)) {
		return true
	}
	was, wasRead := properties(streamData(before, old))
	is, isRead := properties(streamData(after, now))
	return wasRead && isRead && len(is) > 0 && slices.Equal(was, is)
}

// properties lists what an XMP packet states, whether in elements or in attributes.
func properties(packet []byte) (stated []string, ok bool) {
	const maxPacket = 1 << 20
	state := func(name xml.Name, value string) {
		if value = strings.TrimSpace(value); value != "" && !slices.Contains(bookkeeping, name.Local) {
			stated = append(stated, name.Space+" "+name.Local+" "+value)
		}
	}
	open := []xml.Name{{}}
	for d := xml.NewDecoder(bytes.NewReader(packet)); len(packet) <= maxPacket; {
		token, err := d.Token()
		if err != nil {
			slices.Sort(stated)
			return stated, errors.Is(err, io.EOF)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Space == rdf {
				t.Name = open[len(open)-1]
			}
			open = append(open, t.Name)
			for _, a := range t.Attr {
				if a.Name.Space != "xmlns" && a.Name.Space != rdf && a.Name.Local != "xmlns" {
					state(a.Name, a.Value)
				}
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			state(open[len(open)-1], string(t))
		}
	}
	return nil, false
}
