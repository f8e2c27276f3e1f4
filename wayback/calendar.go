package wayback

import (
	"maps"
	"slices"
	"time"
)

// Calendar is captures by year and day, in UTC.
type Calendar struct {
	Count int `json:"count"`
	URLs  int `json:"urls"`
	Held  int `json:"held"`
	// Undated counts the captures whose date is invalid or too coarse. They are in no day, span or gap.
	Undated int `json:"undated"`
	Span
	// MeanIntervalSeconds and LongestGap need two dated captures.
	MeanIntervalSeconds float64 `json:"mean_interval_seconds"`
	LongestGap          *Gap    `json:"longest_gap"`
	Years               []Year  `json:"years"`
	// Content is set if all captures are of one URL.
	Content *Content `json:"content"`
}

// Gap is the time between two captures with none between them.
type Gap struct {
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Seconds float64   `json:"seconds"`
}

// Year is a year that has captures.
type Year struct {
	Year int `json:"year"`
	Statuses
	Days []Day `json:"days"`
}

// Day is a day that has captures.
type Day struct {
	// Date has the form 2019-03-14.
	Date string `json:"date"`
	Statuses
}

// Statuses counts captures by the class of their HTTP status.
type Statuses struct {
	Count       int `json:"count"`
	Success     int `json:"2xx"`
	Redirect    int `json:"3xx"`
	ClientError int `json:"4xx"`
	ServerError int `json:"5xx"`
	// Other includes the captures whose status the source does not give.
	Other int `json:"other"`
}

// ByClass returns the counts of 2xx, 3xx, 4xx, 5xx and all others.
func (s Statuses) ByClass() [5]int {
	return [5]int{s.Success, s.Redirect, s.ClientError, s.ServerError, s.Other}
}

func statusesOf(n [5]int) Statuses {
	return Statuses{n[0] + n[1] + n[2] + n[3] + n[4], n[0], n[1], n[2], n[3], n[4]}
}

const daySeconds = 24 * 3600

// CalendarOf computes the calendar. Its changes are told by hashes alone until [Content.Examine] has read the bodies.
func CalendarOf(captures Captures) (*Calendar, error) {
	c := &Calendar{Years: []Year{}}
	days := map[int64]*[5]int{}
	var times []int64
	var versions versions
	for s, err := range sightings(captures) {
		if err != nil {
			return nil, err
		}
		if c.Count++; s.newURL {
			c.URLs++
		}
		if s.Held {
			c.Held++
		}
		if !s.Dated() {
			c.Undated++
			continue
		}
		c.include(&s.Capture)
		times = append(times, s.Captured.UnixMicro())
		midnight := s.Captured.Unix()
		midnight -= (midnight%daySeconds + daySeconds) % daySeconds
		counts := days[midnight]
		if counts == nil {
			counts = new([5]int)
			days[midnight] = counts
		}
		counts[classOf(s.Status)]++
		if c.URLs == 1 {
			versions.add(&s.Capture)
		}
	}
	if c.URLs == 1 {
		c.Content = versions.result()
	}
	c.setYears(days)
	c.setIntervals(times)
	return c, nil
}

func classOf(status int) int {
	if status < 200 || status > 599 {
		return 4
	}
	return status/100 - 2
}

func (c *Calendar) setYears(days map[int64]*[5]int) {
	for _, midnight := range slices.Sorted(maps.Keys(days)) {
		date := time.Unix(midnight, 0).UTC()
		if n := len(c.Years); n == 0 || c.Years[n-1].Year != date.Year() {
			c.Years = append(c.Years, Year{Year: date.Year()})
		}
		year := &c.Years[len(c.Years)-1]
		year.Days = append(year.Days, Day{date.Format(time.DateOnly), statusesOf(*days[midnight])})
		sum := year.ByClass()
		for class, n := range days[midnight] {
			sum[class] += n
		}
		year.Statuses = statusesOf(sum)
	}
}

func (c *Calendar) setIntervals(micros []int64) {
	if len(micros) < 2 {
		return
	}
	slices.Sort(micros)
	c.MeanIntervalSeconds = float64(micros[len(micros)-1]-micros[0]) / 1e6 / float64(len(micros)-1)
	longest := 1
	for i := 2; i < len(micros); i++ {
		if micros[i]-micros[i-1] > micros[longest]-micros[longest-1] {
			longest = i
		}
	}
	from, to := micros[longest-1], micros[longest]
	c.LongestGap = &Gap{time.UnixMicro(from).UTC(), time.UnixMicro(to).UTC(), float64(to-from) / 1e6}
}
