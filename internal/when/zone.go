package when

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Windows and slim containers have no zone files

	"github.com/befund/befund/internal/words"
)

// abbreviations are those with one meaning, in hours east of UTC. CST, BST and IST each have several.
var abbreviations = map[string]int{
	"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "wez": 0, "west": 1, "wesz": 1,
	"cet": 1, "mez": 1, "met": 1, "cest": 2, "mesz": 2, "mest": 2, "eet": 2, "oez": 2, "eest": 3, "oesz": 3,
	"jst": 9, "kst": 9, "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
}

var offsetForm = regexp.MustCompile(`^(?:utc|gmt)? ?([+-])(\d{1,2}?)(?::?([0-5]\d))?$`)

// Zone reads a name such as Europe/Vienna, an offset such as +01:00, an abbreviation such as CET (always that one
// offset), or "local". The empty text is UTC.
func Zone(text string) (*time.Location, error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), "−", "-")
	lower := strings.ToLower(text)
	if hours, ok := abbreviations[lower]; ok || text == "" {
		return fixed(hours * 3600), nil
	}
	if lower == "local" {
		return time.Local, nil
	}
	if m := offsetForm.FindStringSubmatch(lower); m != nil && number(m[2]) <= 14 {
		return fixed(number(m[1]+"1") * (number(m[2])*3600 + number(m[3])*60)), nil
	}
	if strings.Contains(text, "/") {
		for _, name := range []string{capitalised(lower), text} {
			if zone, err := time.LoadLocation(name); err == nil {
				return zone, nil
			}
		}
	}
	return nil, words.Error("when.zone", words.Text("zone", text))
}

func fixed(seconds int) *time.Location {
	if seconds == 0 {
		return time.UTC
	}
	sign, size := '+', seconds
	if seconds < 0 {
		sign, size = '-', -seconds
	}
	return time.FixedZone(fmt.Sprintf("UTC%c%02d:%02d", sign, size/3600, size%3600/60), seconds)
}

var wordStart = regexp.MustCompile(`(?:^|[/_-])[a-z]`)

func capitalised(name string) string { return wordStart.ReplaceAllStringFunc(name, strings.ToUpper) }

// zoneName returns a name that means the same on another machine.
func zoneName(zone *time.Location, at time.Time) string {
	if _, err := Zone(zone.String()); err != nil || zone == time.Local || !strings.Contains(zone.String(), "/") {
		_, offset := at.In(zone).Zone()
		zone = fixed(offset)
	}
	if zone == time.UTC {
		return ""
	}
	return zone.String()
}
