// Package when reads the dates that users type and that servers send. It never looks at the clock.
package when

import "time"

// Period is the time from Start up to, but not including, End. Both are in UTC.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Zone is the zone in which the period was given. It is empty for UTC.
	Zone string `json:"zone,omitempty"`
}

// IsZero reports whether p is no period at all.
func (p Period) IsZero() bool { return p.Start.IsZero() && p.End.IsZero() }

// Contains reports whether t lies inside the period.
func (p Period) Contains(t time.Time) bool { return !t.Before(p.Start) && t.Before(p.End) }

// String names the period in ISO 8601 order, as in "2019-03" or "2019-03-14 09:30 Europe/Vienna". A period that is
// not one unit of the calendar is shown as its two ends.
func (p Period) String() string {
	zone, err := Zone(p.Zone)
	if err != nil {
		zone = time.UTC
	}
	start := fieldsOf(p.Start.In(zone))
	for u := year; u <= second; u++ {
		if from, to := start.to(u).span(zone); !from.Equal(p.Start) || !to.Equal(p.End) {
			continue
		}
		text := p.Start.In(zone).Format(layouts[u])
		if u > day || zone != time.UTC {
			text += " " + zone.String()
		}
		return text
	}
	return p.Start.UTC().Format(time.RFC3339Nano) + "/" + p.End.UTC().Format(time.RFC3339Nano)
}

type unit int

const (
	year unit = iota
	month
	day
	hour
	minute
	second
)

var layouts = [...]string{"2006", "2006-01", "2006-01-02", "2006-01-02T15", "2006-01-02 15:04", "2006-01-02 15:04:05"}

// fields is a reading of calendar and clock, given down to one unit.
type fields struct {
	n    [6]int
	unit unit
}

func fieldsOf(t time.Time) fields {
	return fields{[6]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}, second}
}

func date(y, m, d int) fields { return fields{[6]int{y, m, d}, day} }

var lowest = [6]int{0, 1, 1, 0, 0, 0}

// to cuts f down to a unit.
func (f fields) to(u unit) fields {
	copy(f.n[u+1:], lowest[u+1:])
	f.unit = u
	return f
}

func (f fields) in(zone *time.Location) time.Time {
	return time.Date(f.n[year], time.Month(f.n[month]), f.n[day], f.n[hour], f.n[minute], f.n[second], 0, zone)
}

// valid reports whether the calendar has such a date.
func (f fields) valid() bool { return fieldsOf(f.in(time.UTC)).n == f.n }

// instants returns when a zone's clocks showed f: never or twice around a change to or from summer time.
func (f fields) instants(zone *time.Location) []time.Time {
	var found []time.Time
	wall := f.in(time.UTC)
	for _, near := range []time.Time{wall.AddDate(0, 0, -2), wall.AddDate(0, 0, 2)} {
		_, offset := near.In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if fieldsOf(t.In(zone)).n == f.n && (found == nil || !found[0].Equal(t)) {
			found = append(found, t)
		}
	}
	return found
}

// begin returns the first instant at which a zone's clocks showed f or later. Some zones skip midnight.
func (f fields) begin(zone *time.Location) time.Time {
	if found := f.instants(zone); found != nil {
		return found[0]
	}
	wall := f.in(time.UTC)
	_, offset := wall.AddDate(0, 0, -2).In(zone).Zone()
	return wall.Add(-time.Duration(offset) * time.Second)
}

// span returns the ends of the year, month, day, hour, minute or second that f names.
func (f fields) span(zone *time.Location) (start, end time.Time) {
	start = f.begin(zone)
	if f.unit > day {
		return start, start.Add([]time.Duration{time.Hour, time.Minute, time.Second}[f.unit-hour])
	}
	f.n[f.unit]++
	return start, fieldsOf(f.in(time.UTC)).begin(zone)
}
