package when

import (
	"strings"
	"time"
)

// HTTPDate reads the value of a header such as Date or Last-Modified: the three forms of RFC 9110, and what careless
// servers make of them. A two-digit year from 70 lies in the 1900s, any other in the 2000s. A value without a zone is
// in UTC; one with an unknown zone, or without a time of day, is not read.
func HTTPDate(text string) (time.Time, bool) {
	if t, err := time.Parse("Mon, 02 Jan 2006 15:04:05 GMT", text); err == nil {
		return t, true
	}
	if len(text) > maxLength {
		return time.Time{}, false
	}
	text, _, _ = strings.Cut(text, ";") // Netscape appended "; length=1234"
	w := cut(strings.Trim(tidy(text), `"`))
	if strings.EqualFold(w.zone, "CST") { // RFC 822 knows only the American one
		w.zone = "-06"
	}
	if strings.EqualFold(w.zone, "GMT GMT") {
		w.zone = "GMT"
	}
	zone, err := Zone(w.zone)
	s, ok := spell(w.date)
	if err != nil || zone == time.Local || !ok || len(w.clock) < 2 {
		return time.Time{}, false
	}
	var f fields
	switch shape := s.shape(); {
	case s.month == 0 && shape == "Ynn":
		f = date(s.n(0), s.n(1), s.n(2))
	case s.month != 0 && len(shape) == 2 && shape[0] == 'n' && len(s.numbers[1]) >= 2 && len(s.numbers[1]) <= 4:
		f = date(fullYear(s.numbers[1]), s.month, s.n(0))
	default:
		return time.Time{}, false
	}
	if f, ok = w.withClock(f); f.n[second] == 60 { // a leap second
		f.n[second] = 59
	}
	t := f.in(zone).UTC()
	if !ok || !f.valid() || t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}, false
	}
	return t, true
}

// fullYear also reads the years since 1900, such as 100 for 2000, that some servers printed.
func fullYear(digits string) int {
	switch y := number(digits); {
	case len(digits) == 4:
		return y
	case y < 70:
		return 2000 + y
	default:
		return 1900 + y
	}
}
