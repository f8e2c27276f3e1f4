package markup

import (
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// css returns the edits to a stylesheet or a list of declarations. The place says where in HTML it stands.
func (r *rewriting) css(text string, isSheet bool, place Link) []edit {
	var edits []edit
	reader := cssReader{imports: isSheet}
	input := parse.NewInputString(text)
	lexer := css.NewLexer(input)
	for kind, data := lexer.Next(); kind != css.ErrorToken; kind, data = lexer.Next() {
		reader.links = reader.links[:0]
		if reader.read(kind, data); len(reader.links) == 0 {
			continue
		}
		l := reader.links[0]
		l.Tag, l.Attr = place.Tag, place.Attr
		to, ok := r.replace(l)
		if !ok {
			continue
		}
		// Without < and &, the string is safe in a style element of HTML and of XML.
		if to = `"` + escaped(to, `"\<>&`, `\%x `) + `"`; kind == css.URLToken {
			to = "url(" + to + ")"
		}
		end := min(input.Offset(), len(text))
		edits = append(edits, edit{max(0, end-len(data)), end, to})
	}
	return edits
}
