package torture

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/capture"
)

// BenchmarkBesideBareChromium captures a page with 50 images, and reports the time as a multiple of a bare screenshot's:
// with the browser's start and end, and for each further page.
func BenchmarkBesideBareChromium(b *testing.B) {
	path, err := browser.Find("")
	if err != nil {
		b.Skip(err)
	}
	closeShared()
	page := "<h1>Offer</h1>"
	for i := range 50 {
		page += fmt.Sprintf("<img src=%d.png>", i)
	}
	mux := http.NewServeMux()
	mux.Handle("/{$}", html(page))
	mux.HandleFunc("/", new(site).file)
	s := httptest.NewServer(mux)
	defer s.Close()

	var bare, whole, further time.Duration
	timed := func(total *time.Duration, f func() error) {
		began := time.Now()
		if err := f(); err != nil {
			b.Fatal(err)
		}
		*total += time.Since(began)
	}
	for b.Loop() {
		screenshot := exec.Command(path, "--headless", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
			"--screenshot="+filepath.Join(b.TempDir(), "bare.png"), s.URL)
		if os.Geteuid() == 0 {
			screenshot.Args = append(screenshot.Args, "--no-sandbox")
		}
		timed(&bare, screenshot.Run)
		var ours *browser.Browser
		visit := func() error {
			_, err := tryRecord(b.Context(), ours, s.URL, capture.Options{})
			return err
		}
		timed(&whole, func() (err error) {
			ours, err = browser.Start(b.Context(), browser.Options{})
			return err
		})
		timed(&whole, visit)
		timed(&further, visit)
		timed(&whole, ours.Close)
	}
	b.ReportMetric(bare.Seconds()/float64(b.N), "s/bare")
	b.ReportMetric(whole.Seconds()/bare.Seconds(), "first/bare")
	b.ReportMetric(further.Seconds()/bare.Seconds(), "further/bare")
}
