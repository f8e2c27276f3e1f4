package present

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/sheet"
	"github.com/befund/befund/wayback"
)

var captureWidths = []int{14, 19, 6, 24}

const captureFields = "id url urlkey captured status mime source held revisit size sha256 digest archive_url archive_timestamp"

// Capture writes one capture of a list.
func (v *View) Capture(c *evidence.Capture) error {
	if v.json {
		var ok bool
		if v.scratch, ok = appendListed(v.scratch[:0], c); !ok {
			return v.element("captures", c)
		}
		v.encoded("captures", v.scratch)
		return nil
	}
	if v.rows++; v.csv {
		v.captureRecord(c)
		return nil
	}
	if v.rows == 1 {
		v.columns(captureWidths, v.say("show.column_id"), v.say("show.captured_utc"), v.say("show.status"), v.say("show.type"), "URL")
	}
	v.columns(captureWidths, c.ID, captured(c), sheet.Status(c.Status), c.MIME, c.URL+v.remarks(c))
	return nil
}

func (v *View) captureRecord(c *evidence.Capture) {
	if v.rows == 1 {
		v.head(captureFields)
	}
	var status, size, address, stamp string
	if c.Status != 0 {
		status = strconv.Itoa(c.Status)
	}
	if c.SHA256 != "" {
		size = strconv.FormatInt(c.Size, 10)
	}
	if c.Archived != nil {
		address, stamp = c.Archived.URL, c.Archived.Timestamp
	}
	v.record(c.ID, c.URL, c.URLKey, usableDate(c), status, c.MIME, c.Source, strconv.FormatBool(c.Held), strconv.FormatBool(c.Revisit),
		size, c.SHA256, c.Digest, address, stamp)
}

func usableDate(c *evidence.Capture) string {
	if !c.Dated() {
		return ""
	}
	return instant(c.Captured)
}

// captured shows an archive's own digits where they are no date to the second.
func captured(c *evidence.Capture) string {
	switch {
	case !c.Dated():
		return c.Archived.Timestamp
	case c.Archived != nil && c.Archived.Precision != "":
		return c.Captured.Format("2006-01-02 15:04")
	}
	stamp := c.Captured.AppendFormat(make([]byte, 0, 32), time.RFC3339) // quicker than any other layout
	stamp[10] = ' '
	return string(stamp[:19])
}

var remarkIDs = [...]string{"show.unresolved", "show.revisit", "show.truncated", "show.damaged", "views.not_held", "views.bad_date"}

func (v *View) remarks(c *evidence.Capture) (text string) {
	for i, is := range [...]bool{c.Unresolved, c.Revisit && !c.Unresolved, c.Truncated, c.Damaged, !c.Held, !c.Dated()} {
		if is && v.remark[i] == "" {
			v.remark[i] = "  [" + v.say(remarkIDs[i]) + "]"
		}
		if is {
			text += v.remark[i]
		}
	}
	if c.Method != "GET" {
		text += "  [" + c.Method + "]"
	}
	return text
}

// Calendar ends a list. With totals, no capture was written, and the CSV table is of the days.
func (v *View) Calendar(c *wayback.Calendar, totals bool) error {
	switch {
	case v.json:
		return v.rest("captures", struct {
			Calendar *wayback.Calendar `json:"calendar"`
			listingJSON
		}{c, v.conclude(c.Count == 0)})
	case v.csv && totals:
		v.head("date captures 2xx 3xx 4xx 5xx other")
		for _, year := range c.Years {
			for _, d := range year.Days {
				v.record(numbers([]string{d.Date}, d.Count, d.Success, d.Redirect, d.ClientError, d.ServerError, d.Other)...)
			}
		}
	case v.csv && v.rows == 0:
		v.head(captureFields)
	case !v.csv:
		v.months(c)
		v.finish(c.Count == 0, sheet.Calendar(v.lang, c))
	}
	v.conclude(c.Count == 0)
	return nil
}

// months writes a line for each month that has captures, with a sign for each day.
func (v *View) months(c *wayback.Calendar) {
	if v.rows > 0 {
		v.line()
	}
	if len(c.Years) == 0 {
		return
	}
	v.line("         1   5    10   15   20   25   30")
	for _, year := range c.Years {
		for days := year.Days; len(days) > 0; {
			month, count := days[0].Date[:len("2006-01")], 0
			start, _ := time.Parse("2006-01", month)
			signs := strings.Split(strings.Repeat("·", start.AddDate(0, 1, -1).Day()), "")
			for ; len(days) > 0 && strings.HasPrefix(days[0].Date, month); days = days[1:] {
				day, _ := strconv.Atoi(days[0].Date[len(month)+1:])
				signs[day-1], count = v.sign(days[0].Statuses), count+days[0].Count
			}
			_, _ = fmt.Fprintf(v.out, "%s  %s%*s\n", month, strings.Join(signs, ""), 39-len(signs), v.lang.Count(int64(count)))
		}
	}
	v.prose("", v.say("views.calendar.legend"))
	v.line()
}

func (v *View) sign(s wayback.Statuses) string {
	for class, n := range s.ByClass() {
		if n == s.Count {
			return v.colour([]string{"34", "32", "38;5;208", "31", "2"}[class], "2345?"[class:class+1])
		}
	}
	return "+"
}
