package syntax

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/words"
)

// Limits that keep a hostile file from exhausting the stack or the memory.
const (
	maxDepth  = 100
	maxValues = 2_000_000 // in one object
)

type parser struct {
	data   []byte
	at     int
	values int
	// A strict parser sets suspect where programs are known to read the same bytes differently.
	strict, suspect bool
}

func damaged(offset int) error { return words.Error("pdf.damaged", words.Count("offset", offset)) }

// IsSpace reports whether PDF counts c as white space.
func IsSpace(c byte) bool {
	return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\f' || c == 0
}

func isDelimiter(c byte) bool { return strings.IndexByte("()<>[]{}/%", c) >= 0 }

func (p *parser) skipSpace() {
	for comment := false; p.at < len(p.data); p.at++ {
		switch c := p.data[p.at]; {
		case c == '\n' || c == '\r':
			comment = false
		case c == '%':
			if !comment && p.strict {
				p.suspect = p.suspect || hidesSyntax(p.data[p.at:])
			}
			comment = true
		case !comment && !IsSpace(c):
			return
		}
	}
}

// hidesSyntax reports whether the comment at the start of data is more than a program's short remark.
func hidesSyntax(data []byte) bool {
	const maxRemark = 200
	end := bytes.IndexAny(data[:min(len(data), maxRemark)], "\r\n")
	return end < 0 || slices.ContainsFunc([]string{"obj", "xref", "trailer", "%%EOF"}, func(word string) bool {
		return bytes.Contains(data[:end], []byte(word))
	})
}

func (p *parser) regular() []byte {
	start := p.at
	for p.at < len(p.data) && !IsSpace(p.data[p.at]) && !isDelimiter(p.data[p.at]) {
		p.at++
	}
	return p.data[start:p.at]
}

func (p *parser) word() string {
	p.skipSpace()
	return string(p.regular())
}

// take passes over s if it comes next.
func (p *parser) take(s string) bool {
	p.skipSpace()
	if !bytes.HasPrefix(p.data[p.at:], []byte(s)) {
		return false
	}
	p.at += len(s)
	return true
}

// count reads a whole number that is not negative.
func (p *parser) count() (int, bool) {
	n, err := strconv.ParseUint(p.word(), 10, 31)
	return int(n), err == nil
}

func (p *parser) object(depth int) (Object, error) {
	if p.values++; depth > maxDepth || p.values > maxValues {
		return nil, words.Error("pdf.too_complex")
	}
	switch {
	case p.take("<<"):
		return p.dict(depth)
	case p.take("["):
		return p.array(depth)
	case p.take("/"):
		return p.name(), nil
	case p.take("<"):
		return p.hexString()
	case p.take("("):
		return p.literalString()
	}
	return p.scalar()
}

func (p *parser) dict(depth int) (Object, error) {
	d := Dict{}
	for !p.take(">>") {
		if !p.take("/") {
			return nil, damaged(p.at)
		}
		key := p.name()
		value, err := p.object(depth + 1)
		if err != nil {
			return nil, err
		}
		if _, twice := d[key]; twice && p.strict {
			p.suspect = true
		}
		d[key] = value
	}
	return d, nil
}

func (p *parser) array(depth int) (Object, error) {
	a := Array{}
	for !p.take("]") {
		value, err := p.object(depth + 1)
		if err != nil {
			return nil, err
		}
		a = append(a, value)
	}
	return a, nil
}

func (p *parser) name() Name {
	raw := p.regular()
	name := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if c == '#' && i+2 < len(raw) {
			if n, err := strconv.ParseUint(string(raw[i+1:i+3]), 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		name = append(name, c)
	}
	return Name(name)
}

func (p *parser) hexString() (Object, error) {
	start := p.at - 1
	n := bytes.IndexByte(p.data[p.at:], '>')
	if n < 0 {
		return nil, damaged(start)
	}
	p.at += n + 1
	return String{p.data[start:p.at], start}, nil
}

func (p *parser) literalString() (Object, error) {
	start := p.at - 1
	for i, open := p.at, 1; i < len(p.data); i++ {
		switch p.data[i] {
		case '\\':
			i++
		case '(':
			open++
		case ')':
			if open--; open == 0 {
				p.at = i + 1
				return String{p.data[start:p.at], start}, nil
			}
		}
	}
	return nil, damaged(start)
}

func (p *parser) scalar() (Object, error) {
	w := p.word()
	n, err := strconv.ParseInt(w, 10, 64)
	switch {
	case err == nil:
		ahead := *p
		if generation, ok := ahead.count(); ok && n >= 0 && n < 1<<31 && ahead.word() == "R" {
			*p = ahead
			return Ref{int(n), generation}, nil
		}
		return Int(n), nil
	case w == "null":
		return nil, nil
	case w == "true" || w == "false" || w != "" && strings.Trim(w, "+-.0123456789") == "":
		return Word(w), nil
	}
	return nil, damaged(p.at - len(w))
}

// indirect reads "N G obj" and the object. A stream's data runs to the end of the parser's bytes, as its length may
// be another object.
func (p *parser) indirect() (number int, o Object, err error) {
	start := p.at
	number, ok := p.count()
	generation, hasGeneration := p.count()
	if !ok || !hasGeneration || !p.take("obj") {
		return 0, nil, damaged(start)
	}
	p.suspect = p.suspect || p.strict && generation != 0
	if o, err = p.object(0); err != nil {
		return 0, nil, err
	}
	if d, ok := o.(Dict); ok && p.take("stream") {
		data := bytes.TrimPrefix(p.data[p.at:], []byte("\r"))
		o = Stream{d, bytes.TrimPrefix(data, []byte("\n"))}
	}
	return number, o, nil
}
