package tour

import (
	"strings"
	"testing"

	"github.com/befund/befund/internal/visit"
)

func TestNotices(t *testing.T) {
	article := strings.Repeat("A long article on the web. ", 100)
	for _, c := range []struct{ text, dom, want string }{
		{"Verify you are human by completing the action below.", "", "browser.sign_bot"},
		{"Bitte bestätigen Sie, dass Sie kein Roboter sind.", "", "browser.sign_bot"},
		{"", `<iframe src="https://geo.captcha-delivery.com/x">`, "browser.sign_bot"},
		{article + "Subscribe to continue reading", "", "browser.sign_paywall"},
		{article, `{"isAccessibleForFree": "False"}`, "browser.sign_paywall"},
		{"Log in to see this profile", "", "browser.sign_login"},
		{"Die Seite wurde leider nicht gefunden", "", "browser.sign_error"},
		{article + "Sites ask: are you a robot? Or they say: page not found.", "", ""},
		{"Lamp 404, 49 €. Subscribe to our newsletter. Log in", `{"isAccessibleForFree": true}`, ""},
	} {
		got := ""
		for _, m := range notices(&visit.Visit{Status: 200, Artefacts: []visit.Artefact{
			{Role: visit.Text, Data: []byte(c.text)}, {Role: visit.DOM, Data: []byte(c.dom)},
		}}) {
			got += m.ID
		}
		if got != c.want {
			t.Errorf("%.50q %q: %q", c.text, c.dom, got)
		}
	}
}
