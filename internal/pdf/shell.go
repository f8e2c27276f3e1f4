package pdf

import "strings"

// piece is a part of a shell line inside which it cannot be broken: a character, or a backslash with the next.
type piece struct {
	text  string
	quote byte // the quotation mark that is open before it, or 0
}

func (p piece) isGap() bool { return p.quote == 0 && p.text == " " }

// foldShell breaks the lines of a POSIX shell script so that they fit a width and still mean the same.
func foldShell(script string, width float64, measure func(string) float64) []string {
	var rows []string
	var quote byte
	for text := range strings.SplitSeq(script, "\n") {
		var pieces []piece
		var comment string
		pieces, comment, quote = splitShell(text, quote)
		if measure(text) <= width+slack {
			rows = append(rows, text)
			continue
		}
		if comment == "" || strings.TrimSpace(strings.TrimSuffix(text, comment)) != "" {
			rows = append(rows, foldCode(pieces, width, measure)...)
		}
		rows = append(rows, foldComment(comment, width, measure)...)
	}
	return rows
}

// splitShell parts a line into code and comment, and tells which quotation mark it leaves open.
func splitShell(text string, quote byte) (pieces []piece, comment string, open byte) {
	chars := strings.Split(text, "")
	for i := 0; i < len(chars); i++ {
		p := piece{chars[i], quote}
		switch c := p.text[0]; {
		case c == '#' && quote == 0 && (len(pieces) == 0 || pieces[len(pieces)-1].isGap()):
			return pieces, strings.Join(chars[i:], ""), 0
		case c == '\\' && quote != '\'' && i+1 < len(chars):
			i++
			p.text += chars[i]
		case c == quote && c != 0:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		}
		pieces = append(pieces, p)
	}
	return pieces, "", quote
}

// foldCode breaks between words where it can. Inside a word the next row has no indent, and a single quotation,
// in which a backslash is just a backslash, is closed and opened again.
func foldCode(pieces []piece, width float64, measure func(string) float64) []string {
	for len(pieces) > 0 && pieces[len(pieces)-1].isGap() {
		pieces = pieces[:len(pieces)-1]
	}
	join := func(pieces []piece) string {
		var b strings.Builder
		for _, p := range pieces {
			b.WriteString(p.text)
		}
		return b.String()
	}
	var rows []string
	for lead := ""; ; {
		used, n, gapAt, fits := measure(lead), 0, 0, 1
		for room := width - measure(` \`); n < len(pieces); n++ {
			if n > 0 && used <= room {
				fits = n
				if pieces[n].isGap() && !pieces[n-1].isGap() {
					gapAt = n
				}
			}
			if used += measure(pieces[n].text); used > width+slack {
				break
			}
		}
		switch {
		case n == len(pieces) || len(pieces) == 1:
			return append(rows, lead+join(pieces))
		case gapAt > 0:
			rows, lead = append(rows, lead+join(pieces[:gapAt])+` \`), "  "
			for pieces = pieces[gapAt:]; pieces[0].isGap(); {
				pieces = pieces[1:]
			}
		case pieces[fits].quote != 0:
			// Double quotes are closed too, so that no row starts with a space that copying would lose.
			mark := string(pieces[fits].quote)
			rows, lead, pieces = append(rows, lead+join(pieces[:fits])+mark+`\`), mark, pieces[fits:]
		default:
			rows, lead, pieces = append(rows, lead+join(pieces[:fits])+`\`), "", pieces[fits:]
		}
	}
}

func foldComment(comment string, width float64, measure func(string) float64) []string {
	var rows []string
	for chars, lead := strings.Split(comment, ""), ""; len(chars) > 0; lead = "# " {
		used, n, gapAt := measure(lead), 0, 0
		for ; n < len(chars); n++ {
			if chars[n] == " " && n > 1 {
				gapAt = n
			}
			if used += measure(chars[n]); used > width+slack && n > 0 {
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
