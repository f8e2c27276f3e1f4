package claims

import (
	"bytes"
	"encoding/xml"
	"io"
	"net/http"
	"strings"

	"github.com/bep/imagemeta"
)

func (c *collector) pdf() {
	c.field(PDFInfo, "CreationDate", c.PDF.Info.CreationDate, Created, likely)
	c.field(PDFInfo, "ModDate", c.PDF.Info.ModDate, Modified, revised)
	c.xmp(bytes.NewReader(c.PDF.XMP))
	c.plain(strings.Join(c.PDF.Pages[:min(len(c.PDF.Pages), 2)], "\n"))
}

type meaning struct {
	kind   Kind
	weight int
}

var xmpFields = map[string]meaning{
	"publicationDate": {Published, declared}, "coverDate": {Published, declared - 4},
	"DateTimeOriginal": {Created, likely}, "DateCreated": {Created, likely}, "CreateDate": {Created, likely - 2},
	"date": {Stated, possible}, "ModifyDate": {Modified, revised},
}

// xmp reads the packet's own properties, whether they are written as attributes or as elements.
func (c *collector) xmp(packet io.Reader) {
	decoder := xml.NewDecoder(io.LimitReader(packet, 4<<20))
	decoder.Strict = false
	read := func(name xml.Name, value string) {
		if m, ok := xmpFields[name.Local]; ok && len(c.found) < maxDates {
			c.field(XMP, strings.TrimPrefix(name.Space+":"+name.Local, ":"), value, m.kind, m.weight)
		}
	}
	var property xml.Name
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return
		}
		switch t := token.(type) {
		case xml.StartElement:
			// The pantry describes the files that were placed in this one.
			if t.Name.Local == "Pantry" {
				skipTo(decoder, t.Name)
			}
			if t.Name.Space != "rdf" {
				property = t.Name
			}
			for _, a := range t.Attr {
				read(a.Name, a.Value)
			}
		case xml.CharData:
			read(property, string(t))
		}
	}
}

func skipTo(decoder *xml.Decoder, name xml.Name) {
	for {
		token, err := decoder.RawToken()
		if end, ok := token.(xml.EndElement); err != nil || ok && end.Name == name {
			return
		}
	}
}

var exifFields = []struct {
	name, zone string
	meaning
}{
	{"DateTimeOriginal", "OffsetTimeOriginal", meaning{Created, likely + 2}},
	{"CreateDate", "OffsetTimeDigitized", meaning{Created, likely - 2}},
	{"ModifyDate", "OffsetTime", meaning{Modified, revised}},
}

func (c *collector) image() {
	format, ok := imageFormat(c.Image)
	if !ok {
		return
	}
	tags := map[string]string{}
	// What was read before a fault is still stated in the file.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(c.Image), ImageFormat: format, Sources: imagemeta.EXIF | imagemeta.XMP,
		HandleXMP: func(r io.Reader) error {
			c.xmp(r)
			_, err := io.Copy(io.Discard, r)
			return err
		},
		HandleTag: func(tag imagemeta.TagInfo) error {
			if text, ok := tag.Value.(string); ok {
				tags[tag.Tag] = text
			}
			return nil
		},
	})
	for _, f := range exifFields {
		c.field(EXIF, f.name, tags[f.name]+tags[f.zone], f.kind, f.weight)
	}
}

func imageFormat(data []byte) (imagemeta.ImageFormat, bool) {
	switch {
	case bytes.HasPrefix(data, []byte("II*\x00")) || bytes.HasPrefix(data, []byte("MM\x00*")):
		return imagemeta.TIFF, true
	case len(data) > 12 && string(data[4:8]) == "ftyp":
		format, ok := map[string]imagemeta.ImageFormat{"avif": imagemeta.AVIF, "heic": imagemeta.HEIF, "mif1": imagemeta.HEIF}[string(data[8:12])]
		return format, ok
	}
	format, ok := map[string]imagemeta.ImageFormat{"image/jpeg": imagemeta.JPEG, "image/png": imagemeta.PNG, "image/webp": imagemeta.WebP}[http.DetectContentType(data)]
	return format, ok
}
