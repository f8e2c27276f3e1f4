package syntax

import (
	"bytes"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Equal reports whether two objects mean the same, however they are spelt. It follows no reference.
func Equal(a, b Object) bool {
	switch a := a.(type) {
	case Array:
		b, ok := b.(Array)
		return ok && slices.EqualFunc(a, b, Equal)
	case Dict:
		b, ok := b.(Dict)
		return ok && maps.EqualFunc(a, b, Equal)
	case Stream:
		b, ok := b.(Stream)
		return ok && Equal(a.Dict, b.Dict) && bytes.Equal(a.Data, b.Data)
	case String:
		b, ok := b.(String)
		return ok && bytes.Equal(a.value(), b.value())
	}
	if x, ok := Number(a); ok {
		y, ok := Number(b)
		return ok && x == y
	}
	return a == b
}

// Number returns the value of an integer or a real number.
func Number(o Object) (float64, bool) {
	switch o := o.(type) {
	case Int:
		return float64(o), true
	case Word:
		x, err := strconv.ParseFloat(string(o), 64)
		return x, err == nil
	}
	return 0, false
}

// value undoes the hexadecimal digits or the escapes of a string.
func (s String) value() (value []byte) {
	text := s.Raw[1 : len(s.Raw)-1]
	if s.Raw[0] == '<' {
		digits := slices.DeleteFunc(bytes.Clone(text), IsSpace)
		value, err := hex.AppendDecode(nil, append(digits, "0"[:len(digits)%2]...))
		if err != nil {
			return s.Raw
		}
		return value
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			i++
			switch c = text[i]; {
			case c == '\n':
				continue
			case isOctal(c):
				c -= '0'
				for last := min(i+2, len(text)-1); i < last && isOctal(text[i+1]); i++ {
					c = c<<3 | (text[i+1] - '0')
				}
			case strings.IndexByte("nrtbf", c) >= 0:
				c = "\n\r\t\b\f"[strings.IndexByte("nrtbf", c)]
			}
		}
		value = append(value, c)
	}
	return value
}

func isOctal(c byte) bool { return c >= '0' && c <= '7' }
