package claims

import (
	"encoding/binary"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pdftext"
	"github.com/befund/befund/internal/samples"
)

func ofPage(t *testing.T, url, source string, captured time.Time) []Claim {
	t.Helper()
	doc, err := markup.Parse([]byte(source), "text/html")
	if err != nil {
		t.Fatal(err)
	}
	return Of(File{URL: url, Page: doc, Captured: captured})
}

func TestLabelledPages(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(string(samples.Read(t, "dating/labels.tsv"))), "\n")[1:]
	right := 0
	for _, row := range rows {
		f := strings.Split(row, "\t")
		if found := ofPage(t, f[1], string(samples.Read(t, "dating/"+f[0])), time.Time{}); len(found) > 0 && found[0].Day() == f[2] {
			right++
		} else {
			t.Logf("%s: want %s, got %+v", f[0], f[2], found[:min(len(found), 5)])
		}
	}
	if t.Logf("%d of %d", right, len(rows)); right < 23 {
		t.Fail()
	}
}

func TestWrittenDates(t *testing.T) {
	for text, want := range map[string]string{
		"2019-03-04T09:30:00+0100": "2019-03-04T09:30:00+01:00", "2019-03-04 23:30:00 -08:00": "2019-03-04T23:30:00-08:00",
		"2019-03-04T09:30:00.123Z": "2019-03-04T09:30:00.123Z", "2019:03:04 09:30:00": "2019-03-04T09:30:00", "2019/3/4": "2019-03-04",
		"D:20190304093000+01'00'": "2019-03-04T09:30:00+01:00", "20190304": "2019-03-04", "1551691800": "2019-03-04T09:30:00Z",
		"4. März 2019": "2019-03-04", "4.Jänner 2019": "2019-01-04", "Mo., 04. Mrz. 2019": "2019-03-04", "4. 3. 19": "2019-03-04",
		"March 4th, 2019": "2019-03-04", "4th of March 2019": "2019-03-04", "04-Mar-2019": "2019-03-04", "Mar. 4, '19": "2019-03-04",
		"Mon Mar 04 09:30:00 CET 2019": "2019-03-04", "Mon, 04 Mar 2019 23:30:00 -0800": "2019-03-04", "2019 Mar 4": "2019-03-04",
		"3/14/2019": "2019-03-14", "März 2019": "2019-03", "2019": "2019",
		"31.02.2019": "", "192.168.1.10": "", "1.2.10.4": "", "0001-01-01": "", "4 March 12:30": "", "12345.3.2019": "",
	} {
		if d, ok := parseValue(text, false); ok != (want != "") || ok && d.iso != want {
			t.Errorf("%q: %q, %v", text, d.iso, ok)
		}
	}
}

func TestWhatMisleads(t *testing.T) {
	const head, prose = `<title>A new kind of pump | Site</title>`, `<h1>A new kind of pump</h1>`
	long := "<p>" + strings.Repeat("Words without any date in them. ", 60) + "</p>"
	for name, body := range map[string]string{
		"today in the masthead": `<div class="date">Friday, 1 May 2020</div>` + long + prose + `<p>4 March 2019</p>` + long,
		"comments":              prose + long + `<p>Posted on March 4, 2019 by Ed</p><ol class="comments"><li><time datetime="2019-04-01">x</time></ol>`,
		"teasers first":         `<aside><time datetime="2020-01-01">x</time></aside><article>` + prose + `<span class="date">04.03.2019</span>` + long,
		"version number":        prose + `<p>Firmware version 1.2.2019</p><p>4 March 2019</p>`,
		"update first":          prose + `<p>Aktualisiert am 05.06.2019</p><p>Veröffentlicht am Montag, 04.03.2019</p>`,
		"date in the story":     prose + `<p>The board of the company had met in Linz on 2 January 2019 and decided to build the pump there.</p>` + long + `<p>Stand: 4.3.2019</p>`,
		"forum":                 prose + `<div>Joined: Jan 5, 2011</div><p class="d">Mar 4, 2019 9:30</p>` + long + `<p class="d">Mar 5, 2019 9:30</p><p class="d">Mar 6, 2019 9:30</p>`,
		"review of a product":   prose + `<script type="application/ld+json">{"@type":"Product","review":{"datePublished":"2020-01-01"}}</script><p>Online seit 04.03.2019</p>`,
		"broken JSON-LD":        `<script type="application/ld+json">{"dateModified":"2020-01-01","datePublished":"2019-03-04",}</script>`,
		"placeholder":           `<meta name="date" content="1970-01-01T01:00:00+01:00">` + prose + `<p>Wien, 4. März 2019</p>`,
		"expiry":                `<meta name="expiration_date" content="2019-01-01"><meta name="DC.date.issued" content="2019-03-04">`,
		"another work":          prose + `<p>4 March 2019</p><p>The old pump was released on May 5, 2012.</p>`,
		"number before":         `<h1>A new kind of pump 3</h1><span>March 04, 2019</span>`,
		"weekday inside":        prose + `<p><b>04</b> <i>Montag</i> Mrz 2019</p>`,
		"calendar leaf":         prose + `<div class="date"><span>Mar</span><span>04</span><span>2019</span></div>`,
		"data for scripts":      `<script>var page = {"publish_date": "2019-03-04 10:00", "now": "2020-05-01"}</script><p>© 2020</p>`,
		"microformat":           prose + `<abbr class="published" title="2019-03-04T10:00:00-08:00">10:00</abbr>`,
	} {
		if found := ofPage(t, "http://example.org/pump", head+body, time.Date(2020, 5, 1, 12, 0, 0, 0, time.UTC)); len(found) == 0 || found[0].Day() != "2019-03-04" {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestFlags(t *testing.T) {
	captured := time.Date(2019, 3, 3, 12, 0, 0, 0, time.UTC)
	for value, late := range map[string]bool{"2019-03-04": false, "2019-03-05": true, "2019-03-03T14:00:00+01:00": true, "2019-03-03T14:00:00+03:00": false} {
		if c := ofPage(t, "", `<meta name="pubdate" content="`+value+`">`, captured)[0]; c.AfterCapture != late || c.Date != value {
			t.Errorf("%s: %+v", value, c)
		}
	}
	for lang, want := range map[string][2]string{"en-US": {"2019-03-04", "2019-04-03"}, "en-GB": {"2019-04-03", "2019-03-04"}} {
		if c := ofPage(t, "", `<html lang="`+lang+`">Posted 03/04/2019`, time.Time{})[0]; [2]string{c.Date, c.Alternative} != want {
			t.Errorf("%s: %+v", lang, c)
		}
	}
	header := http.Header{"Last-Modified": {"Sun, 03 Mar 2019 11:59:59 GMT"}}
	if c := Of(File{Header: header, Captured: captured})[0]; !c.Generated || c.Date != "2019-03-03T11:59:59Z" {
		t.Errorf("%+v", c)
	}
}

func TestPDF(t *testing.T) {
	got := Of(File{PDF: &pdftext.Document{
		Info: pdftext.Info{CreationDate: "D:20140506233000-05'00'"},
		XMP: []byte(`<rdf:Description xmp:ModifyDate="2015-01-02"><xmpMM:Pantry><rdf:li xmp:CreateDate="2001-01-01"/></xmpMM:Pantry>
			<dc:date><rdf:Seq><rdf:li>2014-06-01</rdf:li></rdf:Seq></dc:date></rdf:Description>`),
	}})
	want := []Claim{
		{Date: "2014-05-06T23:30:00-05:00", Kind: Created, Source: PDFInfo, Where: "CreationDate"},
		{Date: "2014-06-01", Kind: Stated, Source: XMP, Where: "dc:date"},
		{Date: "2015-01-02", Kind: Modified, Source: XMP, Where: "xmp:ModifyDate"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

// photo is a JPEG file whose EXIF data has only DateTimeOriginal.
func photo() []byte {
	entry := func(tag, kind uint16, count, value uint32) []byte {
		b, _ := binary.Append([]byte{0, 1}, binary.BigEndian, struct {
			Tag, Kind          uint16
			Count, Value, Next uint32
		}{tag, kind, count, value, 0})
		return b
	}
	exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08" + string(entry(0x8769, 4, 1, 26)) + string(entry(0x9003, 2, 20, 44)) + "2012:07:08 09:10:11\x00"
	return append(append([]byte{0xff, 0xd8, 0xff, 0xe1, 0, byte(len(exif) + 2)}, exif...), 0xff, 0xd9)
}

func TestEXIF(t *testing.T) {
	if got := Of(File{Image: photo()}); len(got) != 1 || got[0].Date != "2012-07-08T09:10:11" || got[0].Source != EXIF {
		t.Errorf("%+v", got)
	}
}

func FuzzOf(f *testing.F) {
	f.Add([]byte(`<h1>x</h1><time datetime="2019-03-04T01:02+01">4. März 2019</time><script type="application/ld+json">{"datePublished":["20190304"]}</script>`))
	f.Add(photo())
	f.Fuzz(func(t *testing.T, data []byte) {
		found := append(Of(File{Image: data, URL: string(data)}), Of(File{PDF: &pdftext.Document{XMP: data, Pages: []string{string(data)}}})...)
		if doc, err := markup.Parse(data, "text/html"); err == nil {
			found = append(found, Of(File{Page: doc})...)
		}
		for _, c := range found {
			if (date{iso: c.Date}).earliest().Year() < 1899 {
				t.Errorf("%q is no date", c.Date)
			}
		}
	})
}
