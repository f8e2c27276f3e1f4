package pdf

import "strings"

// shellFolder breaks the lines of a POSIX shell script so that they fit a width and still mean the same.
type shellFolder struct {
	width   float64
	measure func(string) float64
	open    []byte // the quotation marks and brackets that the lines so far have left open
}

// piece is a part of a line inside which it cannot be broken: a character, or a backslash with the next.
type piece struct {
	text  string
	quote byte // the quotation mark that is open before it, or 0
}

func (p piece) isGap() bool { return p.quote == 0 && p.text == " " }

// fold returns the rows of the script's next line.
func (f *shellFolder) fold(text string) []string {
	pieces, comment := f.split(text)
	if f.measure(text) <= f.width+slack {
		return []string{text}
	}
	for len(pieces) > 0 && pieces[len(pieces)-1].isGap() {
		pieces = pieces[:len(pieces)-1]
	}
	var rows []string
	if len(pieces) > 0 || comment == "" {
		rows = f.foldCode(pieces)
	}
	return append(rows, f.foldComment(comment)...)
}

func (f *shellFolder) innermost() byte {
	if len(f.open) == 0 {
		return 0
	}
	return f.open[len(f.open)-1]
}

func (f *shellFolder) split(text string) (pieces []piece, comment string) {
	chars := strings.Split(text, "")
	for i := 0; i < len(chars); i++ {
		p, in := piece{text: chars[i]}, f.innermost()
		if in != '(' {
			p.quote = in
		}
		switch c := p.text[0]; {
		case c == '#' && p.quote == 0 && (i == 0 || pieces[len(pieces)-1].isGap()):
			return pieces, strings.Join(chars[i:], "")
		case c == '\\' && in != '\'' && i+1 < len(chars):
			i++
			p.text += chars[i]
		case c == p.quote && c != 0, c == ')' && in == '(':
			f.open = f.open[:len(f.open)-1]
		case p.quote == 0 && (c == '\'' || c == '"' || c == '('),
			c == '(' && in == '"' && i > 0 && pieces[len(pieces)-1].text == "$":
			f.open = append(f.open, c)
		}
		pieces = append(pieces, p)
	}
	return pieces, ""
}

// foldCode breaks between words where it can. Inside a word the next row has no indent, and a single quotation, in
// which a backslash is only a backslash, is closed and opened again.
func (f *shellFolder) foldCode(pieces []piece) []string {
	var rows []string
	for lead := ""; ; {
		n := f.rowEnd(pieces, f.width-f.measure(lead))
		var row strings.Builder
		row.WriteString(lead)
		for _, p := range pieces[:n] {
			row.WriteString(p.text)
		}
		switch pieces = pieces[n:]; {
		case len(pieces) == 0:
			return append(rows, row.String())
		case pieces[0].isGap():
			rows, lead = append(rows, row.String()+` \`), "  "
			for pieces[0].isGap() {
				pieces = pieces[1:]
			}
		case pieces[0].quote == '\'':
			rows, lead = append(rows, row.String()+`'\`), "'"
		default:
			rows, lead = append(rows, row.String()+`\`), ""
		}
	}
}

// rowEnd returns how many pieces go into a row: the most that leave the best kind of break.
func (f *shellFolder) rowEnd(pieces []piece, width float64) int {
	const (
		beforeSpace = iota // which copying may lose
		inWord
		atGap
		atOption
		atOperator
	)
	best, bestKind, used, room := 1, beforeSpace, 0.0, width-f.measure(` \`)
	for n, p := range pieces {
		if n > 0 && used <= room {
			kind := inWord
			switch {
			case p.isGap() && !pieces[n-1].isGap():
				kind = atGap
				if next := pieces[n+1].text; used > room/2 && next == "-" {
					kind = atOption
				} else if used > room/2 && (next == "|" || next == "&") {
					kind = atOperator
				}
			case p.text == " ":
				kind = beforeSpace
			}
			if kind >= bestKind {
				best, bestKind = n, kind
			}
		}
		if used += f.measure(p.text); used > width+slack {
			return best
		}
	}
	return len(pieces)
}

func (f *shellFolder) foldComment(comment string) []string {
	var rows []string
	for chars, lead := strings.Split(comment, ""), ""; len(chars) > 0; lead = "# " {
		used, n, gapAt := f.measure(lead), 0, 0
		for ; n < len(chars); n++ {
			if chars[n] == " " && n > 1 {
				gapAt = n
			}
			if used += f.measure(chars[n]); used > f.width+slack && n > 0 {
				break
			}
		}
		next := n
		if n < len(chars) && gapAt > 0 {
			n, next = gapAt, gapAt+1
		}
		rows, chars = append(rows, lead+strings.Join(chars[:n], "")), chars[next:]
	}
	return rows
}
