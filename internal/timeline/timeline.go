// Package timeline shows when a page's elements were captured, measured from the page itself.
package timeline

import (
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

const (
	day  = 24 * time.Hour
	year = 365*day + 6*time.Hour
	// reach is a little more than the age of web archives, and the end of the scale.
	reach = 45 * year
)

// position returns where a distance lies, from -1 to 1. The scale is logarithmic, to hold both seconds and decades.
func position(d time.Duration) float64 {
	x := min(math.Log1p(d.Abs().Minutes())/math.Log1p(reach.Minutes()), 1)
	return math.Copysign(x, float64(d))
}

type tick struct {
	at    time.Duration
	label string
}

func ticks(lang words.Lang) []tick {
	all := []tick{{0, lang.Say("affected.timeline.page")}}
	for _, t := range []tick{
		{pick.Visit, lang.Say("affected.timeline.minutes")}, {day, lang.Say("affected.timeline.day")}, {year, lang.Say("affected.timeline.year")},
		{30 * day, lang.Say("affected.timeline.month")}, {30 * year, lang.Say("affected.timeline.decades")},
	} {
		all = append(all, t, tick{-t.at, t.label})
	}
	return all
}

// Telling reports whether a timeline would show anything: some element must have been captured apart from the page.
func Telling(page *coherence.Page) bool {
	return slices.ContainsFunc(page.Elements, func(e coherence.Element) bool { return e.Captured != nil && e.Rule != "own-load" })
}

// Lines draws the timeline in characters, with a lane for each state. A digit counts the elements at its place.
func Lines(page *coherence.Page, lang words.Lang) []string {
	const half = 27
	column := func(d time.Duration) int { return half + int(math.Round(position(d)*half)) }
	lanes, margin := map[coherence.State][]int{}, 0
	for _, e := range page.Elements {
		if e.Captured == nil {
			continue
		}
		if lanes[e.State] == nil {
			lanes[e.State], margin = make([]int, 2*half+1), max(margin, utf8.RuneCountInString(finding.StateName(e.State).In(lang))+1)
		}
		lanes[e.State][column(e.Delta())]++
	}
	var lines []string
	add := func(label string, cells []rune) {
		lines = append(lines, strings.TrimRight(label+strings.Repeat(" ", margin-utf8.RuneCountInString(label))+string(cells), " "))
	}
	row := func(fill string) []rune { return []rune(strings.Repeat(fill, 2*half+1)) }
	for _, state := range coherence.States() {
		if lanes[state] == nil {
			continue
		}
		cells := row(" ")
		cells[half] = '|'
		for i, n := range lanes[state] {
			if n > 0 {
				cells[i] = rune(" 123456789#"[min(n, 10)])
			}
		}
		add(finding.StateName(state).In(lang), cells)
	}
	axis, labels := row("-"), row(" ")
	for _, t := range ticks(lang) {
		label := []rune(t.label)
		if t.at != 0 {
			label = []rune(map[bool]string{true: "-", false: "+"}[t.at < 0] + strings.ReplaceAll(t.label, " ", ""))
		}
		from := min(max(column(t.at)-len(label)/2, 0), len(labels)-len(label))
		if strings.TrimSpace(string(labels[max(from-1, 0):min(from+len(label)+1, len(labels))])) == "" {
			axis[column(t.at)] = '+'
			copy(labels[from:], label)
		}
	}
	add("", axis)
	add("", labels)
	return lines
}
