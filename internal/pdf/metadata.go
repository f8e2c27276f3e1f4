package pdf

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/syntax"
)

const (
	producer  = "befund"
	namespace = "urn:befund:report:1#"

	// header opens every file. Its second line marks the file as binary, and its third as ours.
	header = "%PDF-1.7\n%\xE2\xE3\xCF\xD3\n%befund report\n"
	// metadataReach is how far into one of our files the metadata starts at the latest.
	metadataReach = 256
)

// created returns the document's time, moved into the years that a PDF date can hold.
func (l *layout) created() time.Time {
	t := l.doc.Created.UTC()
	if t.Year() < 1000 || t.Year() > 9999 {
		return time.Unix(0, 0).UTC()
	}
	return t
}

func (l *layout) info() syntax.Dict {
	date := syntax.Text(l.created().Format("D:20060102150405Z"))
	info := syntax.Dict{"Producer": syntax.Text(producer), "CreationDate": date, "ModDate": date}
	for key, value := range map[syntax.Name]string{"Title": l.doc.Title, "Author": l.doc.Author, "Creator": l.doc.Creator} {
		if value != "" {
			info[key] = syntax.Text(label(value))
		}
	}
	return info
}

func (l *layout) xmp() []byte {
	var b, schema strings.Builder
	element := func(format, value string) {
		if value != "" {
			fmt.Fprintf(&b, format+"\n", document.XMLText(label(value)))
		}
	}
	p := l.doc.Properties
	for _, f := range []struct{ name, value, meaning string }{
		{"ReportID", p.ReportID, "The report's identifier within its case"},
		{"CaseID", p.CaseID, "The identifier of the case"},
		{"ChainHead", p.ChainHead, "The SHA-256 of the custody entry at which the report was answered"},
		{"Stamped", strconv.FormatBool(p.Stamped), "Whether the file was issued with a document timestamp"},
	} {
		element("<befund:"+f.name+">%s</befund:"+f.name+">", f.value)
		fmt.Fprintf(&schema, xmpProperty, f.name, f.meaning)
	}
	element(`<dc:title><rdf:Alt><rdf:li xml:lang="x-default">%s</rdf:li></rdf:Alt></dc:title>`, l.doc.Title)
	element(`<dc:creator><rdf:Seq><rdf:li>%s</rdf:li></rdf:Seq></dc:creator>`, l.doc.Author)
	element(`<dc:language><rdf:Bag><rdf:li>%s</rdf:li></rdf:Bag></dc:language>`, string(l.lang))
	element(`<xmp:CreatorTool>%s</xmp:CreatorTool>`, l.doc.Creator)
	element(`<xmp:CreateDate>%[1]s</xmp:CreateDate><xmp:ModifyDate>%[1]s</xmp:ModifyDate>`, l.created().Format(time.RFC3339))
	element(`<pdf:Producer>%s</pdf:Producer>`, producer)
	return fmt.Appendf(nil, xmpPacket, namespace, b.String(), schema.String())
}

// PDF/A wants every property of one's own described in the packet.
const (
	xmpPacket = `<?xpacket begin="` + "\uFEFF" + `" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:befund="%[1]s" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:pdf="http://ns.adobe.com/pdf/1.3/"
 xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/">
%[2]s<pdfaid:part>2</pdfaid:part><pdfaid:conformance>B</pdfaid:conformance>
</rdf:Description>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#" xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>befund report</pdfaSchema:schema>
<pdfaSchema:namespaceURI>%[1]s</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>befund</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq>
%[3]s</rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>`

	xmpProperty = `<rdf:li rdf:parseType="Resource"><pdfaProperty:name>%s</pdfaProperty:name>
<pdfaProperty:valueType>Text</pdfaProperty:valueType><pdfaProperty:category>internal</pdfaProperty:category>
<pdfaProperty:description>%s</pdfaProperty:description></rdf:li>
`
)

// ReadProperties returns the properties that a file was issued with. It reports false if the file is not ours, or
// is too damaged to tell. The properties are only the file's own claim until its stamp has been verified.
func ReadProperties(file []byte) (document.Properties, bool) {
	// The packet at the start is the original, whatever a later revision puts in its place.
	if start := bytes.Index(file[:min(len(file), metadataReach)], []byte("<x:xmpmeta")); start >= 0 {
		if p, ok := parseProperties(file[start:]); ok {
			return p, true
		}
	}
	// Another program has saved the file anew.
	f, err := syntax.Open(file)
	if err != nil {
		return document.Properties{}, false
	}
	stream, _ := f.Resolve(f.Dict(f.Trailer["Root"])["Metadata"]).(syntax.Stream)
	packet, _ := f.Decode(stream)
	return parseProperties(packet)
}

// parseProperties takes what it finds up to the packet's end or the first damage. XMP may state a property as an
// element or as an attribute.
func parseProperties(packet []byte) (document.Properties, bool) {
	found := map[string]string{}
	d := xml.NewDecoder(bytes.NewReader(packet[:min(len(packet), 1<<20)]))
	for {
		token, err := d.Token()
		if end, ok := token.(xml.EndElement); err != nil || ok && end.Name.Local == "xmpmeta" {
			break
		}
		start, _ := token.(xml.StartElement)
		for _, a := range start.Attr {
			if a.Name.Space == namespace {
				found[a.Name.Local] = a.Value
			}
		}
		var value string
		if start.Name.Space == namespace && d.DecodeElement(&value, &start) == nil {
			found[start.Name.Local] = value
		}
	}
	stamped, err := strconv.ParseBool(found["Stamped"])
	if err != nil {
		return document.Properties{}, false
	}
	return document.Properties{
		ReportID: found["ReportID"], CaseID: found["CaseID"], ChainHead: found["ChainHead"], Stamped: stamped,
	}, true
}

// IsOurs reports whether befund made a file. It rests on two marks near the start, so it still knows a file with a
// damaged byte or without its end, and one that another program has saved anew with its metadata.
func IsOurs(file []byte) bool {
	if bytes.HasPrefix(file, []byte(header)) {
		return true
	}
	_, ok := ReadProperties(file)
	return ok
}
