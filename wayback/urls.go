package wayback

import (
	"iter"
	"net/url"
	"slices"
	"strings"
)

// URL is the captures of one URL key.
type URL struct {
	// URL and MIME are those of the last successful capture or, without one, of the last.
	URL    string `json:"url"`
	URLKey string `json:"urlkey"`
	MIME   string `json:"mime"`
	// OtherMIME are the further types that its captures have.
	OtherMIME []string `json:"other_mime,omitempty"`
	Span
	// Captures is the sum of Uniques (different hashes), Duplicates (a hash seen before) and Unhashed.
	Captures   int `json:"captures"`
	Uniques    int `json:"uniques"`
	Duplicates int `json:"duplicates"`
	Unhashed   int `json:"unhashed"`
	// Successful counts the captures with a 2xx status. A URL that has none may never have named anything.
	Successful int `json:"successful"`
	Held       int `json:"held"`
}

// URLFilter narrows [URLsOf]. Letter case does not count.
type URLFilter struct {
	// Words must all occur in the URL, as it is written or with its percent signs decoded.
	Words []string `json:"words,omitempty"`
	// MIME keeps a URL if the type of one of its captures contains one of these.
	MIME []string `json:"mime,omitempty"`
}

// URLsOf yields each URL as soon as its captures have passed.
func URLsOf(captures Captures, filter URLFilter) iter.Seq2[URL, error] {
	filter = URLFilter{lower(filter.Words), lower(filter.MIME)}
	return func(yield func(URL, error) bool) {
		var u URL
		var types []string
		done := func() bool {
			if u.Captures == 0 || !filter.keeps(u.URL, types) {
				return true
			}
			for _, t := range types {
				if t != u.MIME {
					u.OtherMIME = append(u.OtherMIME, t)
				}
			}
			return yield(u, nil)
		}
		for s, err := range sightings(captures) {
			if err != nil {
				yield(URL{}, err)
				return
			}
			if s.newURL {
				if !done() {
					return
				}
				u, types = URL{URLKey: s.URLKey}, types[:0]
			}
			if u.add(s); s.MIME != "" && len(types) < maxTypes && !slices.Contains(types, s.MIME) {
				types = append(types, s.MIME)
			}
		}
		done()
	}
}

// maxTypes bounds the work for a URL whose server makes up a type for every answer.
const maxTypes = 100

func (u *URL) add(s *sighting) {
	u.Captures++
	u.include(&s.Capture)
	switch {
	case !s.known:
		u.Unhashed++
	case s.repeated:
		u.Duplicates++
	default:
		u.Uniques++
	}
	if s.Held {
		u.Held++
	}
	if successful(s.Status) {
		u.Successful++
	}
	if successful(s.Status) || u.Successful == 0 {
		u.URL, u.MIME = s.URL, s.MIME
	}
}

func (f URLFilter) keeps(address string, types []string) bool {
	if len(f.Words) > 0 {
		decoded, _ := url.QueryUnescape(address)
		address = strings.ToLower(address + "\n" + decoded)
	}
	if slices.ContainsFunc(f.Words, func(word string) bool { return !strings.Contains(address, word) }) {
		return false
	}
	return len(f.MIME) == 0 || slices.ContainsFunc(f.MIME, func(part string) bool {
		return slices.ContainsFunc(types, func(t string) bool { return strings.Contains(t, part) })
	})
}

func lower(texts []string) []string {
	lowered := make([]string, len(texts))
	for i, text := range texts {
		lowered[i] = strings.ToLower(text)
	}
	return lowered
}
