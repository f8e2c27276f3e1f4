package present

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// View writes one view of a listing as text, JSON or CSV. Rows are written as they come, so that any number of them
// takes little memory.
type View struct {
	*Printer
	listing finding.Listing
	csv     bool
	// rows counts those written so far.
	rows    int
	scratch []byte
	buffer  bytes.Buffer
	encoder *json.Encoder
	// remark and originName keep words that many rows repeat.
	remark     [len(remarkIDs)]string
	origin     wayback.Origin
	originName string
}

// View starts a view.
func (p *Printer) View(listing finding.Listing, asCSV bool) *View {
	v := &View{Printer: p, listing: listing, csv: asCSV}
	v.encoder = json.NewEncoder(&v.buffer)
	v.encoder.SetEscapeHTML(false)
	return v
}

// listingJSON is in the JSON of every view.
type listingJSON struct {
	Scope    evidence.Scope `json:"scope"`
	Complete bool           `json:"complete"`
	Basis    []string       `json:"basis"`
	Warnings []string       `json:"warnings"`
}

// conclude warns of what the view lacks, after its rows, where a reader looks.
func (v *View) conclude(empty bool, more ...words.Message) listingJSON {
	if !v.json {
		_ = v.out.Flush() // a failure stays with the writer
	}
	warnings := append(append([]words.Message{}, v.listing.Gaps...), more...)
	if empty && len(v.listing.Basis) > 0 {
		// An index may have listed rows for a wider question than this one.
		warnings = append(append(warnings, v.listing.Basis...), words.New("views.none_fits"))
	} else if empty {
		warnings = append(warnings, words.New("show.no_captures"))
	}
	v.warn(warnings)
	return listingJSON{v.listing.Scope, v.listing.Complete(), list(v.lang.All(v.listing.Basis)), list(v.lang.All(warnings))}
}

// finish ends a view in text.
func (v *View) finish(empty bool, blocks []document.Block) {
	if !empty {
		v.blocks(blocks)
		for _, m := range v.listing.Basis {
			v.prose("", m.In(v.lang))
		}
	}
	if !v.listing.Complete() {
		v.line(v.say("views.incomplete"))
	}
}

// element writes one element of the list that opens a JSON object.
func (v *View) element(name string, value any) error {
	v.buffer.Reset()
	if err := v.encoder.Encode(value); err != nil {
		return err
	}
	data := bytes.TrimSuffix(v.buffer.Bytes(), []byte("\n"))
	if !printable(data) {
		data, _ = encode(value, "") // it has just been encoded
	}
	v.encoded(name, data)
	return nil
}

func (v *View) encoded(name string, data []byte) {
	if v.rows++; v.rows == 1 {
		_, _ = v.out.WriteString("{\n  \"" + name + "\": [\n    ")
	} else {
		_, _ = v.out.WriteString(",\n    ")
	}
	_, _ = v.out.Write(data)
}

// rest ends the list that [View.element] wrote, and adds the fields of an object after it.
func (v *View) rest(name string, fields any) error {
	data, err := encode(fields, "  ")
	if err != nil {
		return err
	}
	if v.rows == 0 {
		_, _ = v.out.WriteString("{\n  \"" + name + "\": [")
	}
	_, _ = v.out.WriteString("\n  ],")
	_, _ = v.out.Write(append(data[1:], '\n'))
	return nil
}

// printable reports whether a text is plain ASCII, which spares most rows a closer look.
func printable[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// head starts a CSV table. Its byte order mark makes spreadsheets read it as UTF-8. Every row says whether the listing
// is complete, since a file outlives the warnings.
func (v *View) head(names string) {
	_, _ = v.out.WriteString("\ufeff" + strings.ReplaceAll(names, " ", ",") + ",listing_complete\r\n")
}

// record writes a row of CSV.
func (v *View) record(fields ...string) {
	for _, field := range fields {
		if field != "" && (field[0] < '0' || field[0] == '=' || field[0] == '@' || !allPlain(field) || strings.IndexByte(field, ';') >= 0) {
			field = csvField(field)
		} else if strings.IndexByte(field, ',') >= 0 {
			field = `"` + field + `"`
		}
		_, _ = v.out.WriteString(field)
		_ = v.out.WriteByte(',')
	}
	_, _ = v.out.WriteString(strconv.FormatBool(v.listing.Complete()))
	_, _ = v.out.WriteString("\r\n")
}

// csvField puts an apostrophe before what a spreadsheet would take for a formula. A semicolon is quoted too, since
// German spreadsheets split there.
func csvField(field string) string {
	field = Safe(field)
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(field)); strings.ContainsRune("=+-@＝＋－＠", first) {
		field = "'" + field
	}
	if strings.ContainsAny(field, `",;`) {
		field = `"` + csvEscapes.Replace(field) + `"`
	}
	return field
}

// csvEscapes also disarms a formula after a semicolon, for a spreadsheet that splits there whatever the quotes.
var csvEscapes = strings.NewReplacer(`"`, `""`, ";=", ";'=", ";+", ";'+", ";-", ";'-", ";@", ";'@", `;"`, `;'""`)

func instant(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

// numbers appends counts to the start of a row.
func numbers(row []string, counts ...int) []string {
	for _, n := range counts {
		row = append(row, strconv.Itoa(n))
	}
	return row
}

// columns writes a row of a table whose widths are fixed, since its length is not known. A negative width aligns right.
func (v *View) columns(widths []int, cells ...string) {
	for i, cell := range cells {
		shown := len(cell)
		if !printable(cell) {
			cell = Safe(cell)
			shown = cellWidth(cell)
		}
		if i == len(widths) {
			_, _ = v.out.WriteString(cell)
			break
		}
		v.spaces(-widths[i] - shown)
		_, _ = v.out.WriteString(cell)
		if i < len(cells)-1 {
			v.spaces(max(0, widths[i]-shown) + 2)
		}
	}
	_ = v.out.WriteByte('\n')
}

func (v *View) spaces(n int) {
	const blank = "                                                                "
	_, _ = v.out.WriteString(blank[:max(0, min(n, len(blank)))])
}

func cellWidth(text string) (columns int) {
	for _, r := range text {
		if columns++; r > 0x1100 && width.LookupRune(r).Kind() == width.EastAsianWide {
			columns++
		}
	}
	return columns
}

// headings returns the heads of columns, given by their keys.
func (v *View) headings(keys string) []string {
	var heads []string
	for key := range strings.FieldsSeq(keys) {
		heads = append(heads, strings.ToUpper(v.say("views.column."+key)))
	}
	return heads
}

func (v *View) blocks(blocks []document.Block) {
	for i, block := range blocks {
		if i > 0 {
			v.line()
		}
		switch b := block.(type) {
		case document.Paragraph:
			v.prose("", b.Text.String())
		case document.Table:
			v.table(b)
		}
	}
}

// widest keeps one long cell from pushing all other rows apart.
const widest = 60

func (v *View) table(t document.Table) {
	rows := [][]string{nil}
	for _, column := range t.Columns {
		rows[0] = append(rows[0], strings.ToUpper(column.Head))
	}
	for _, cells := range t.Rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = Safe(cell.Text.String())
		}
		rows = append(rows, row)
	}
	widths := make([]int, len(t.Columns))
	for i, column := range t.Columns {
		for _, row := range rows {
			widths[i] = max(widths[i], min(cellWidth(row[i]), widest))
		}
		if column.Align == document.Right {
			widths[i] = -widths[i]
		}
	}
	for _, row := range rows {
		v.columns(widths, row...)
	}
}
