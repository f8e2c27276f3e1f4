// Package secret keeps passwords and session values out of what leaves a case.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// Mask stands where a secret stood. It needs no escaping in a URL, header, JSON string or HTML.
const Mask = "--masked--"

const (
	// shortestToken: a shorter cookie value is a setting such as "de" or "true", and masking it would garble the page.
	shortestToken = 8
	// shortestPassword: one or two letters occur everywhere, so masking them would hide the page and show the password.
	shortestPassword = 3
	// shortestInPath: a shorter secret in a URL's path is more likely a coincidence, as with "admin".
	shortestInPath = 12
)

// Tokens returns those cookie and authorization values that could identify a session.
func Tokens(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return len(v) < shortestToken })
}

// Set finds known secrets in their usual spellings.
type Set struct{ all, long *strings.Replacer }

// NewSet returns the set of the given secrets.
func NewSet(secrets []string) *Set {
	var forms []string
	for _, s := range secrets {
		if len(s) >= shortestPassword {
			forms = append(forms, spellings(s)...)
		}
	}
	// The longest first, since one secret may contain another.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	// A mask stays as it is, even if a secret is part of it.
	all, long := []string{Mask, Mask}, []string{}
	for _, form := range slices.Compact(forms) {
		all = append(all, form, Mask)
		if len(form) >= shortestInPath {
			long = append(long, form, Mask)
		}
	}
	return &Set{strings.NewReplacer(all...), strings.NewReplacer(long...)}
}

func spellings(s string) []string {
	query := url.QueryEscape(s)
	forms := []string{
		s, query, url.PathEscape(s), html.EscapeString(s), submitted(s),
		strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(query), // encodeURIComponent
		strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s),                                     // the DOM's text
		strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace(s),                      // and attributes
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s),                                                       // JSON.stringify
	}
	if quoted, err := json.Marshal(s); err == nil {
		forms = append(forms, string(quoted[1:len(quoted)-1]))
	}
	if plain, err := url.QueryUnescape(s); err == nil && len(plain) >= shortestToken {
		forms = append(forms, plain)
	}
	if len(s) >= shortestToken {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(s)))
	}
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		for _, name := range formCharsets {
			charset, _ := htmlindex.Get(name)
			if legacy, err := encoding.HTMLEscapeUnsupported(charset.NewEncoder()).String(s); err == nil {
				forms = append(forms, legacy, submitted(legacy))
			}
		}
	}
	return forms
}

// formCharsets are the usual ones besides UTF-8. A browser submits a form in the charset of its page.
var formCharsets = strings.Fields(`windows-1250 windows-1251 windows-1252 windows-1253 windows-1254 windows-1255 windows-1256
	windows-1257 iso-8859-2 iso-8859-7 iso-8859-15 koi8-r shift_jis euc-jp euc-kr gbk big5`)

// submitted is a value as a browser writes it in a form's data.
func submitted(s string) string {
	return strings.NewReplacer("%2A", "*", "~", "%7E").Replace(url.QueryEscape(s))
}

// Text returns text with every secret masked.
func (s *Set) Text(text string) string { return s.all.Replace(text) }

var userinfo = regexp.MustCompile(`^([a-zA-Z]+://)[^/?#]*@`)

// WithoutUserinfo returns a URL without the user name and password before its host.
func WithoutUserinfo(address string) string { return userinfo.ReplaceAllString(address, "$1") }

// URL masks the secrets in a URL, and what its query calls a password or token, leaving its host alone.
func (s *Set) URL(address string) string {
	address = WithoutUserinfo(address)
	path, query := address, ""
	if i := strings.IndexAny(address, "?#;"); i >= 0 {
		path, query = address[:i], address[i:]
	}
	origin := ""
	if parts := strings.SplitN(path, "/", 4); len(parts) == 4 && parts[1] == "" {
		origin, path = path[:len(path)-len(parts[3])], parts[3]
	}
	return origin + s.long.Replace(path) + maskValues(s.Text(query), formField)
}

// Scrub masks a visit's secrets in all of it but the screenshots, and notes if its text or DOM was changed.
func Scrub(v *visit.Visit) {
	if len(v.Secrets) == 0 && !v.NeedsMask() {
		return
	}
	s := NewSet(v.Secrets)
	v.URL, v.RootURL, v.FinalURL, v.Title = s.URL(v.URL), s.URL(v.RootURL), s.URL(v.FinalURL), s.Text(v.Title)
	for i := range v.Requests {
		r := &v.Requests[i]
		r.URL, r.Location, r.ServedURL, r.Reason = s.URL(r.URL), s.URL(r.Location), s.URL(r.ServedURL), s.message(r.Reason)
	}
	for i := range v.Actions {
		v.Actions[i] = s.Action(v.Actions[i])
	}
	for i := range v.Views {
		view := &v.Views[i]
		view.URL, view.RootURL, view.Title, view.Label = s.URL(view.URL), s.URL(view.RootURL), s.Text(view.Title), s.Text(view.Label)
		s.layout(view.Layout)
	}
	for _, list := range [][]words.Message{v.Warnings, v.Notes} {
		for i := range list {
			list[i] = s.message(list[i])
		}
	}
	for i := range v.Artefacts {
		a := &v.Artefacts[i]
		if a.URL = s.URL(a.URL); a.Role == visit.Screenshot {
			continue
		}
		if masked := s.Text(string(a.Data)); masked != string(a.Data) {
			a.Data = []byte(masked)
			v.Note(words.New("capture.masked", words.Text("mask", Mask)))
		}
	}
}

func (s *Set) layout(l *visit.Layout) {
	if l == nil {
		return
	}
	for i := range l.Documents {
		l.Documents[i] = s.URL(l.Documents[i])
	}
	for i := range l.Places {
		l.Places[i].URL = s.URL(l.Places[i].URL)
	}
	for i := range l.Runs {
		l.Runs[i].Text = s.Text(l.Runs[i].Text)
	}
}

// Action returns an action with its secrets masked.
func (s *Set) Action(a visit.Action) visit.Action {
	a.URL, a.Detail = s.URL(a.URL), s.message(a.Detail)
	return a
}

func (s *Set) message(m words.Message) words.Message {
	m.Args = slices.Clone(m.Args)
	for i := range m.Args {
		switch a := &m.Args[i]; {
		case a.Message != nil:
			a.Message = new(s.message(*a.Message))
		case a.Name == "url":
			a.Text = s.URL(a.Text)
		default:
			a.Text = s.Text(a.Text)
		}
	}
	return m
}
