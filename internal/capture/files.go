package capture

import (
	"encoding/csv"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/internal/textfile"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// ReadCookies reads a cookies.txt in the Netscape format. It leaves out, and counts, cookies that expired before now.
func ReadCookies(r io.Reader, now time.Time) (cookies []*http.Cookie, expired int, err error) {
	lines, err := textfile.Lines(r)
	if err != nil {
		return nil, 0, err
	}
	for i, line := range lines {
		line, httpOnly := strings.CutPrefix(strings.TrimLeft(line, " \t"), "#HttpOnly_")
		if line == "" || line[0] == '#' {
			continue
		}
		c, ok := parseCookie(line)
		switch {
		case !ok: // The line is not repeated, since it holds a secret.
			return nil, 0, words.Error("capture.bad_cookie", words.Count("line", i+1))
		case !c.Expires.IsZero() && c.Expires.Before(now):
			expired++
		default:
			c.HttpOnly = httpOnly
			cookies = append(cookies, c)
		}
	}
	if len(cookies) == 0 {
		return nil, expired, words.Error("capture.no_cookies", words.Count("expired", expired))
	}
	return cookies, expired, nil
}

func parseCookie(line string) (*http.Cookie, bool) {
	f := strings.SplitN(line, "\t", 7)
	if len(f) == 1 { // An editor has turned the tabs into spaces.
		f = strings.Fields(line)
	}
	if len(f) < 6 {
		return nil, false
	}
	subdomains, err1 := strconv.ParseBool(f[1])
	secure, err2 := strconv.ParseBool(f[3])
	expires, err3 := strconv.ParseFloat("0"+strings.TrimPrefix(f[4], "-1"), 64)
	host, _, _ := strings.Cut(strings.TrimPrefix(f[0], "."), ":") // wget adds the port.
	if err1 != nil || err2 != nil || err3 != nil || host == "" {
		return nil, false
	}
	c := &http.Cookie{Domain: host, Path: f[2], Secure: secure, Name: f[5], Value: strings.TrimRight(strings.Join(f[6:], " "), "\t ")}
	if subdomains {
		c.Domain = "." + host
	}
	if expires > 0 {
		c.Expires = time.Unix(int64(min(expires, 1e11)), 0)
	}
	return c, true
}

var rowWithAddress = regexp.MustCompile(`(?i)[,;\t]"?https?://`)

// ReadURLs reads addresses from a text file with one on each line, or from a CSV file with one in each row. It passes
// over comments and a heading, and returns the numbers of any other lines that hold no address.
func ReadURLs(r io.Reader) (urls []string, skipped []int, err error) {
	lines, err := textfile.Lines(r)
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	var separator rune
	first := true
	for i, line := range lines {
		line = strings.TrimSpace(line)
		// A spreadsheet's row can begin like a comment, as with "#1" or "#N/A".
		if strings.HasPrefix(line, "#") && rowWithAddress.MatchString(line) {
			skipped = append(skipped, i+1)
		}
		if strings.Trim(line, ",;\t \"") == "" || line[0] == '#' || strings.HasPrefix(line, "sep=") {
			continue
		}
		if first {
			separator = separatorOf(line, lines[i+1:])
		}
		switch url := addressIn(cells(line, separator)); {
		case url == "" && !first:
			skipped = append(skipped, i+1)
		case url != "" && !seen[url]:
			urls, seen[url] = append(urls, url), true
		}
		first = false
	}
	if len(urls) == 0 {
		return nil, skipped, words.Error("capture.no_urls")
	}
	return urls, skipped, nil
}

// separatorOf returns 0 for a plain list. URLs may hold commas and semicolons, so a line that begins with one counts
// as a row only if all other lines have the same separator.
func separatorOf(first string, rest []string) rune {
	rest = slices.DeleteFunc(slices.Clone(rest), func(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' })
	for _, separator := range "\t;," {
		lacks := func(line string) bool { return !strings.ContainsRune(line, separator) }
		if lacks(first) {
			continue
		}
		if !weburl.IsWeb(first) || strings.ContainsAny(first, " \t") || len(rest) > 0 && !slices.ContainsFunc(rest, lacks) && !inQuery(first, separator) {
			return separator
		}
	}
	return 0
}

func inQuery(url string, separator rune) bool {
	before, _, _ := strings.Cut(url, string(separator))
	return strings.Contains(before, "?") || strings.HasPrefix(strings.ToLower(url[len(before)+1:]), "jsessionid")
}

func cells(line string, separator rune) []string {
	if separator == 0 {
		return []string{line}
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	row, _ := reader.Read()
	return row
}

// addressIn prefers a cell with a scheme to one that merely looks like a host name.
func addressIn(row []string) string {
	bare := ""
	for _, cell := range row {
		cell = strings.Trim(cell, " \t\"")
		host, _, _ := strings.Cut(cell, "/")
		typed, err := weburl.Parse(cell)
		switch {
		case err != nil:
		case !typed.NoScheme:
			return cell
		case bare == "" && strings.Contains(host, ".") && !strings.ContainsAny(host, " @") && (strings.Trim(host, "0123456789.") != "" || strings.Count(host, ".") == 3):
			bare = cell
		}
	}
	return bare
}
