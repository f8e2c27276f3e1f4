package manifest

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// level is an MPD, Period, AdaptationSet or Representation. Each inherits from the one around it.
type level struct {
	Type      string    `xml:"type,attr"`
	Total     string    `xml:"mediaPresentationDuration,attr"`
	Duration  string    `xml:"duration,attr"`
	ID        string    `xml:"id,attr"`
	Bandwidth int64     `xml:"bandwidth,attr"`
	BaseURL   []string  `xml:"BaseURL"`
	Template  *template `xml:"SegmentTemplate"`
	List      *struct {
		Initialization struct {
			URL string `xml:"sourceURL,attr"`
		}
		Segments []struct {
			URL string `xml:"media,attr"`
		} `xml:"SegmentURL"`
	} `xml:"SegmentList"`

	Periods         []level `xml:"Period"`
	Sets            []level `xml:"AdaptationSet"`
	Representations []level `xml:"Representation"`
}

type template struct {
	Initialization string  `xml:"initialization,attr"`
	Media          string  `xml:"media,attr"`
	Start          *int64  `xml:"startNumber,attr"`
	Timescale      float64 `xml:"timescale,attr"`
	Duration       float64 `xml:"duration,attr"`
	Timeline       []struct {
		Time     *int64 `xml:"t,attr"`
		Duration int64  `xml:"d,attr"`
		Repeat   int64  `xml:"r,attr"`
	} `xml:"SegmentTimeline>S"`
}

// inherited is what the outer levels have settled.
type inherited struct {
	base     string
	template template
	seconds  float64
}

func (in inherited) with(l level) inherited {
	if len(l.BaseURL) > 0 {
		in.base = cmp.Or(append(resolved(in.base, strings.TrimSpace(l.BaseURL[0])), in.base)...)
	}
	if t, outer := l.Template, in.template; t != nil {
		in.template = template{
			cmp.Or(t.Initialization, outer.Initialization), cmp.Or(t.Media, outer.Media), cmp.Or(t.Start, outer.Start),
			cmp.Or(t.Timescale, outer.Timescale), cmp.Or(t.Duration, outer.Duration), t.Timeline,
		}
		if t.Timeline == nil {
			in.template.Timeline = outer.Timeline
		}
	}
	in.seconds = cmp.Or(seconds(l.Duration), seconds(l.Total), in.seconds)
	return in
}

// DASH reads a media presentation description. asked says whether the page requested a URL.
func DASH(url string, body []byte, asked func(url string) bool) Stream {
	const maxRepresentations = 100
	var mpd level
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader = charset.NewReaderLabel
	if decoder.Decode(&mpd) != nil {
		return Stream{Open: true}
	}
	s, read := Stream{Open: mpd.Type == "dynamic"}, 0
	for _, period := range mpd.Periods {
		for _, set := range period.Sets {
			var qualities []quality
			for _, r := range set.Representations {
				if read++; read > maxRepresentations {
					s.Open = true
					break
				}
				in := inherited{base: url}.with(mpd).with(period).with(set).with(r)
				references, whole := in.references(r)
				s.Open = s.Open || !whole
				qualities = append(qualities, quality{r.Bandwidth, resolved(in.base, references...)})
			}
			s.choose(qualities, asked)
		}
	}
	return s
}

// references lists a representation's files, and reports whether those are all.
func (in inherited) references(r level) (list []string, whole bool) {
	t := in.template
	switch {
	case r.List != nil:
		list = []string{r.List.Initialization.URL}
		for _, segment := range r.List.Segments {
			list = append(list, segment.URL)
		}
		return list, true
	case t.Media == "":
		return []string{""}, true // One file, at the base URL.
	case t.Initialization != "":
		list = []string{fill(t.Initialization, r, 0, 0)}
	}
	number, now := *cmp.Or(t.Start, new(int64(1))), int64(0)
	add := func(count float64, duration int64) {
		for ; count > 0 && len(list) <= maxParts; count-- {
			list = append(list, fill(t.Media, r, number, now))
			number, now = number+1, now+duration
		}
	}
	end := in.seconds * cmp.Or(t.Timescale, 1)
	if t.Timeline == nil {
		if t.Duration <= 0 || end <= 0 {
			return list, false
		}
		add(math.Ceil(end/t.Duration), int64(t.Duration))
	}
	for i, run := range t.Timeline {
		now = *cmp.Or(run.Time, &now)
		count := float64(run.Repeat) + 1
		// A negative count repeats until the next run, or the period's end.
		if until := end; run.Repeat < 0 && run.Duration > 0 {
			if i+1 < len(t.Timeline) && t.Timeline[i+1].Time != nil {
				until = float64(*t.Timeline[i+1].Time)
			}
			count = math.Ceil((until - float64(now)) / float64(run.Duration))
		}
		add(count, run.Duration)
	}
	return list, len(list) <= maxParts
}

var placeholder = regexp.MustCompile(`\$(RepresentationID|Number|Time|Bandwidth|)(%0\d{1,2}d)?\$`)

func fill(pattern string, r level, number, time int64) string {
	return placeholder.ReplaceAllStringFunc(pattern, func(found string) string {
		m := placeholder.FindStringSubmatch(found)
		switch m[1] {
		case "":
			return "$"
		case "RepresentationID":
			return r.ID
		}
		return fmt.Sprintf(cmp.Or(m[2], "%d"), map[string]int64{"Number": number, "Time": time, "Bandwidth": r.Bandwidth}[m[1]])
	})
}

var isoDuration = regexp.MustCompile(`^P(?:0Y)?(?:0M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$`)

func seconds(duration string) (total float64) {
	if m := isoDuration.FindStringSubmatch(duration); m != nil {
		for i, unit := range []float64{86400, 3600, 60, 1} {
			n, _ := strconv.ParseFloat(m[i+1], 64)
			total += n * unit
		}
	}
	return total
}
