package textfile

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/words"
)

// Row is a table's row, by the first name of each column.
type Row struct {
	Line  int
	Cells map[string]string
}

// Table reads a table as spreadsheets save it. Each column is given by its names, and the first column must be there.
// Whatever stands above the head line is a title.
func Table(r io.Reader, columns ...[]string) ([]Row, error) {
	lines, err := Lines(r)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, names := range columns {
		known = append(known, names[0])
	}
	all := words.Text("columns", strings.Join(known, ", "))
	for i := range lines {
		for _, separator := range ";\t,|" {
			head, _ := reader(lines[i:i+1], separator).Read()
			names := make([]string, len(head))
			for k, cell := range head {
				names[k] = columnOf(cell, columns)
			}
			if !slices.Contains(names, known[0]) {
				continue
			}
			for k, cell := range head {
				if names[k] == "" && strings.TrimSpace(cell) != "" {
					return nil, words.Error("text.unknown_column", lineNumber(i+1), words.Text("name", cell), all)
				}
			}
			return rows(reader(lines[i+1:], separator), names, i+1)
		}
	}
	return nil, words.Error("text.no_head", words.Text("column", known[0]), all)
}

func lineNumber(n int) words.Arg { return words.Text("line", strconv.Itoa(n)) }

func reader(lines []string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	r.Comma, r.LazyQuotes, r.FieldsPerRecord, r.TrimLeadingSpace = separator, true, -1, separator != '\t'
	return r
}

func columnOf(cell string, columns [][]string) string {
	for _, names := range columns {
		if slices.Contains(names, strings.ToLower(strings.TrimSpace(cell))) {
			return names[0]
		}
	}
	return ""
}

func rows(r *csv.Reader, names []string, above int) ([]Row, error) {
	var found []Row
	for {
		cells, err := r.Read()
		if err == io.EOF {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := r.FieldPos(0)
		row := Row{Line: above + line, Cells: map[string]string{}}
		for i, cell := range cells {
			switch cell = strings.TrimSpace(cell); {
			case cell == "":
			case i >= len(names) || names[i] == "":
				return nil, words.Error("text.stray_cell", lineNumber(row.Line), words.Text("text", cell))
			default:
				row.Cells[names[i]] = cell
			}
		}
		if len(row.Cells) > 0 {
			found = append(found, row)
		}
	}
}
