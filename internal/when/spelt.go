package when

import (
	"regexp"
	"slices"
	"strings"
)

var monthNames = index(
	"january jan januar jänner jaenner jän jaen",
	"february feb februar febr feber",
	"march mar märz maerz marz mär maer mrz",
	"april apr",
	"may mai",
	"june jun juni",
	"july jul juli",
	"august aug",
	"september sep sept",
	"october oct oktober okt",
	"november nov",
	"december dec dezember dez",
)

var weekdayNames = index(
	"monday mon montag mo",
	"tuesday tue tues dienstag di",
	"wednesday wed mittwoch mi",
	"thursday thu thur thurs donnerstag do",
	"friday fri freitag fr",
	"saturday sat samstag sonnabend sa",
	"sunday sun sonntag so",
)

var fillers = strings.Fields("st nd rd th ter ten of the on at am den dem der um")

// index numbers names from 1 by their line.
func index(lines ...string) map[string]int {
	numbers := map[string]int{}
	for i, line := range lines {
		for name := range strings.FieldsSeq(line) {
			numbers[name] = i + 1
		}
	}
	return numbers
}

// spelt is a date taken apart into what its words and numbers say.
type spelt struct {
	// month and weekday (Monday is 1) are 0 unless named.
	month, weekday int
	numbers        []string
	// separators holds what stands between the numbers, without spaces.
	separators string
}

var token = regexp.MustCompile(`\pL+|\d+|[^ ]`)

func spell(text string) (s spelt, ok bool) {
	pending := ""
	for _, t := range token.FindAllString(strings.ToLower(text), -1) {
		switch {
		case '0' <= t[0] && t[0] <= '9':
			if s.numbers != nil {
				s.separators += pending
			}
			s.numbers, pending = append(s.numbers, t), ""
		case len(t) == 1 && strings.Contains("./-,", t):
			pending += t
		case monthNames[t] != 0 && s.month == 0:
			s.month = monthNames[t]
		case weekdayNames[t] != 0 && s.weekday == 0:
			s.weekday = weekdayNames[t]
		case !slices.Contains(fillers, t):
			return s, false
		}
	}
	return s, s.numbers != nil
}

// shape gives Y for each number of four digits, n for one of up to two, and ? for any other.
func (s spelt) shape() string {
	var shape strings.Builder
	for _, n := range s.numbers {
		shape.WriteByte("?nn?Y?"[min(len(n), 5)])
	}
	return shape.String()
}

func (s spelt) n(i int) int { return number(s.numbers[i]) }
