package defect

import (
	"net/http"
	"strings"
	"testing"

	"github.com/befund/befund/evidence"
)

func TestNotice(t *testing.T) {
	long := strings.Repeat("word ", 50)
	for page, want := range map[[3]string]bool{
		{"Page not found | Shop", "", long}: true, {"Shop", "404 – Seite nicht gefunden", long}: true,
		{"Shop", "", "Sorry, we are down for maintenance."}: true, {"Just a moment...", "", ""}: true,
		{"How to fix “page not found” errors", "", long + "page not found"}: false, {"Peugeot 404", "Peugeot 404", "A car."}: false,
		{"Shop", "", "Please verify that you are a human."}: true, {"Shop", "Page not found", long}: true, {"Error", "", long}: true,
		{"Shop", "", "Not Found\n" + long}: true, {"Attention Required! | Guard", "", long}: true, {"503 Error", "", long}: true,
		{"Lost work: file not found errors explained", "", long}: false, {"Error – Encyclopaedia", "Error", long}: false,
	} {
		if got := Notice(page[0], page[1], page[2]); (got != "") != want {
			t.Errorf("%q: got %q", page[:2], got)
		}
	}
}

func TestShort(t *testing.T) {
	c := evidence.Capture{Size: 100, Archived: &evidence.Archived{}}
	for announced, want := range map[string]bool{"5000": true, "300": false, "320": false, "90": false, "-1": false, "": false} {
		if Short(c, http.Header{"Content-Length": {announced}}, 300) != want {
			t.Errorf("%q: want %v", announced, want)
		}
	}
}
