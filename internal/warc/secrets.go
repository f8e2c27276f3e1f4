package warc

import (
	"regexp"
	"strings"
)

// passwordField matches the name of a field in a query, a form, a multipart body or JSON.
var passwordField = regexp.MustCompile(
	`(?:^|[?&;"]|%22)[\w.%\[\]$-]{0,64}(?:passw(?:or[dt]|d)|passphrase|pwd|kennwort)[\w.%\[\]-]{0,32}(?:=[^&]|"\s*:|"\r?\n)` +
		`|(?:^|[?&;"])(?:pass|pw)(?:=[^&]|"\s*:|"\r?\n)`)

func hasPasswordField(body []byte) bool { return len(body) > 0 && namesPassword(string(body)) }

func namesPassword(text string) bool {
	text = strings.ToLower(text)
	likely := strings.Contains(text, "pass") || strings.Contains(text, "pw") || strings.Contains(text, "kennwort")
	return likely && passwordField.MatchString(text)
}

// urlHasSecret reports whether a URL has a password before its host or in its query.
func urlHasSecret(url string) bool {
	url, query, _ := strings.Cut(url, "?")
	_, authority, _ := strings.Cut(url, "://")
	authority, _, _ = strings.Cut(authority, "/")
	user, _, hasUser := strings.Cut(authority, "@")
	return hasUser && strings.Contains(user, ":") || namesPassword(query)
}
