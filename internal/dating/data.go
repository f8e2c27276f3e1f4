package dating

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// xmlText returns the character data of an XML file, and apart from it the comments and the values of attributes.
func xmlText(source string) (text string, unseen [][2]string, err error) {
	d := xml.NewDecoder(strings.NewReader(source))
	d.Strict, d.Entity = false, xml.HTMLEntity
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var data, comments, attributes strings.Builder
	for err == nil {
		var token xml.Token
		token, err = d.RawToken()
		switch t := token.(type) {
		case xml.CharData:
			data.Write(t)
		case xml.Comment:
			comments.WriteString(string(t) + "\n")
		case xml.StartElement:
			data.WriteByte(' ')
			for _, a := range t.Attr {
				attributes.WriteString(a.Value + "\n")
			}
		case xml.EndElement:
			data.WriteByte(' ')
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data.String(), [][2]string{{"metadata", attributes.String()}, {"comment", comments.String()}}, err
}
