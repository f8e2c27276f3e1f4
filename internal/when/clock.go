package when

import (
	"regexp"
	"strconv"
	"strings"
)

// written is a date cut into its parts.
type written struct {
	date, zone string
	// clock holds hour, minute and second as far as they were given, and fraction the digits after those.
	clock    []int
	fraction string
	// half is "a" or "p" on a twelve-hour clock.
	half string
}

const halfOrUhr = ` ?(?:([ap])\.? ?m\b\.?|uhr\b)`

// Each form of a time of day yields date, hour, minute, second, fraction, half and the rest.
var clockForms = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(\S*\d)T(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?()([^\d:.,].*)?$`),
	regexp.MustCompile(`(?i)^(.+?)[ ,](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:` + halfOrUhr + `)?([^\d:].*)?$`),
	regexp.MustCompile(`(?i)^(.+?)[ ,](\d\d?)(?:\.(\d\d))?()()` + halfOrUhr + `(.*)$`),
}

var (
	// yearLast is the order of C's asctime and of the date command.
	yearLast   = regexp.MustCompile(`^(?:(.*) )?(\d{4})$`)
	zoneRemark = regexp.MustCompile(`^(.+?) ?[(\[].*[)\]]$`)
	digitsZulu = regexp.MustCompile(`^(\d+|\d{4}-\d\d-\d\d)([Zz]|\+\d\d(?::?\d\d)?|-\d\d:\d\d)$`)
)

func cut(text string) written {
	for _, form := range clockForms {
		m := form.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		w := written{date: m[1], fraction: m[5], half: strings.ToLower(m[6]), zone: strings.Trim(m[7], " ,")}
		for _, n := range m[2:5] {
			if n != "" {
				w.clock = append(w.clock, number(n))
			}
		}
		if y := yearLast.FindStringSubmatch(w.zone); y != nil {
			w.date, w.zone = w.date+" "+y[2], y[1]
		}
		w.zone = strings.Trim(zoneRemark.ReplaceAllString(w.zone, "$1"), "()[]")
		return w
	}
	if m := digitsZulu.FindStringSubmatch(text); m != nil {
		return written{date: m[1], zone: m[2]}
	}
	if i := strings.LastIndexByte(text, ' '); i >= 0 {
		if _, err := Zone(text[i+1:]); err == nil {
			return written{date: text[:i], zone: text[i+1:]}
		}
	}
	return written{date: text}
}

// withClock adds the time of day to a whole date.
func (w written) withClock(f fields) (fields, bool) {
	if w.clock == nil {
		return f, true
	}
	if f.unit != day || w.half != "" && (w.clock[0] < 1 || w.clock[0] > 12) {
		return f, false
	}
	f.unit += unit(copy(f.n[hour:], w.clock))
	switch w.half {
	case "a":
		f.n[hour] %= 12
	case "p":
		f.n[hour] = f.n[hour]%12 + 12
	}
	return f, true
}

// number reads digits that a pattern has matched. An absent group is 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
