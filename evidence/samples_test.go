package evidence_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/samples"
)

func TestRealFilesGiveTheirAnswers(t *testing.T) {
	var expected map[string]struct {
		SHA256  string `json:"file_sha256"`
		Records int64
		First   struct {
			URL, Status string
			Time        time.Time
			SHA256      string `json:"payload_sha256"`
		} `json:"first_capture"`
	}
	check(t, json.Unmarshal(samples.Read(t, "warc/expected.json"), &expected))
	faulty := []string{"example-trunc.warc", "example-short-length.warc", "whole-file-gzip.warc.gz"}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			c := newCase(t)
			entry := importFile(t, c, samples.Path(t, "warc/"+name))
			if got := entry.FilesOf(evidence.RoleRecords)[0].SHA256; got != want.SHA256 || entry.Contents.Records != want.Records {
				t.Errorf("kept %s with %d records", got, entry.Contents.Records)
			}
			if slices.Contains(faulty, name) && len(entry.Notes) == 0 {
				t.Error("no fault was kept")
			}
			v := view(t, c)
			if !slices.ContainsFunc(list(t, v, evidence.Filter{URL: want.First.URL}), func(c evidence.Capture) bool {
				return c.URL == want.First.URL && c.Captured.Equal(want.First.Time) && c.SHA256 == want.First.SHA256 &&
					(want.First.Status == "" || fmt.Sprint(c.Status) == want.First.Status)
			}) {
				t.Errorf("no capture is %+v", want.First)
			}
			for _, capture := range list(t, v, evidence.Filter{}) {
				if _, err := bodyOf(t, v, capture); (err != nil) != (capture.Unresolved || capture.Truncated) && !capture.Damaged {
					t.Errorf("%+v: reading gave %v", capture, err)
				}
			}
		})
	}
}

func TestRealRevisitsResolveInAnyOrder(t *testing.T) {
	for _, files := range [][]string{
		{"dupes.warc.gz", "iana.warc.gz"},
		{"example-url-agnostic-revisit.warc.gz", "example-url-agnostic-orig.warc.gz"},
	} {
		c := newCase(t)
		for _, f := range files {
			importFile(t, c, samples.Path(t, "warc/"+f))
		}
		now := view(t, c)
		before, err := now.Until(1)
		check(t, err)
		unresolved := func(c evidence.Capture) bool { return c.Unresolved }
		if !slices.ContainsFunc(list(t, before, evidence.Filter{}), unresolved) {
			t.Errorf("%s alone has every body", files[0])
		}
		if slices.ContainsFunc(list(t, now, evidence.Filter{}), unresolved) {
			t.Errorf("%v together lack a body", files)
		}
	}
}
