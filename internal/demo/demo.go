// Package demo shows the whole path from a site to a report, offline, on material that it makes up.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/disk"
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/words"
)

// Place is where a demonstration is written.
type Place struct{ Dir, Case, Report string }

// NewPlace returns a folder under the current one that does not exist yet. The case lies in it, unless one is named.
func NewPlace(caseDir string) Place {
	dir := "befund-demo"
	for n := 2; ; n++ {
		if _, err := os.Lstat(dir); err != nil {
			return Place{Dir: dir, Case: cmp.Or(caseDir, filepath.Join(dir, "case")), Report: filepath.Join(dir, "report.pdf")}
		}
		dir = fmt.Sprintf("befund-demo-%d", n)
	}
}

// Run captures the made-up shop, imports its made-up past, and reports on the version of 2021.
func Run(ctx context.Context, run *usecase.Run, observer usecase.Observer, place Place) (*usecase.Issued, error) {
	if _, err := run.Log(); !errors.Is(err, evidence.ErrNoCase) {
		return nil, words.Error("demo.case_exists", words.Text("dir", place.Case))
	}
	if err := os.Mkdir(place.Dir, 0o777); err != nil {
		return nil, words.Error("demo.no_room", words.Text("dir", place.Dir), words.Cause(disk.Reason(err)))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: today, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	url := "http://" + listener.Addr().String() + "/"

	if _, err := run.Init(ctx, func(d *evidence.Details) {
		*d = evidence.Details{Title: "Was the lamp offered at half price in March 2021?", FileNumber: "DEMO 1/21", Demonstration: true}
	}); err != nil {
		return nil, err
	}
	observer.Inform(words.New("demo.capturing", words.Text("url", url)))
	if _, err := run.Capture(ctx, []string{url}, usecase.Live{}); errors.Is(err, usecase.ErrNoBrowser) {
		observer.Warn(words.New("demo.no_browser", words.Cause(err)))
	} else if err != nil {
		return nil, err
	}
	past := filepath.Join(place.Dir, "older-versions.warc.gz")
	observer.Inform(words.New("demo.importing", words.Text("file", past)))
	if err := writePast(past, url); err != nil {
		return nil, err
	}
	if _, err := run.Import(ctx, []string{past}, "befund demo"); err != nil {
		return nil, err
	}
	observer.Inform(words.New("demo.reporting"))
	issued, err := run.Report(ctx, usecase.Ask{URL: url, At: "2021-03", Compare: "2019"}, place.Report)
	if err == nil {
		observer.Inform(words.New("demo.next", words.Text("case", place.Case), words.Text("url", url), words.Text("report", place.Report)))
	}
	return issued, err
}
