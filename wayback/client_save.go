package wayback

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/internal/warc"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// SaveOptions are those of Save Page Now.
type SaveOptions struct {
	// AccessKey and SecretKey are those of an Internet Archive account. They are never written to the file.
	AccessKey, SecretKey string
	// Screenshot has the archive take a picture, and Outlinks has it capture the pages that the page links to.
	Screenshot, Outlinks bool
	// Wait is how long the job may take. 0 means five minutes.
	Wait time.Duration
}

// job is a reply of Save Page Now. Its errors come with the status 200.
type job struct {
	ID         string `json:"job_id"`
	Status     string `json:"status"`
	Code       string `json:"status_ext"`
	Message    string `json:"message"`
	Timestamp  string `json:"timestamp"`
	URL        string `json:"original_url"`
	Screenshot string `json:"screenshot"`
}

var passingErrors = []string{"user-session-limit", "too-many-requests", "no-browsers-available", "cannot-fetch", "celery", "proxy-error", "job-failed"}

func (c *client) Save(ctx context.Context, page string, o SaveOptions) (evidence.Query, error) {
	q := c.newQuery(evidence.QuerySave, evidence.Scope{URL: page})
	if c.dialect != archive.Wayback || !strings.HasPrefix(c.origin, "https:") && !c.loopback() {
		return q, words.Error("archive.cannot_save", words.Text("archive", c.name))
	}
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(o.Wait, 5*time.Minute))
	defer cancel()
	var err error
	for attempt := 0; err == nil; attempt++ {
		var j job
		if j, err = c.runJob(waiting, &q, o); err != nil || attempt >= min(c.options.Retries, 2) || !slices.Contains(passingErrors, strings.TrimPrefix(j.Code, "error:")) {
			break
		}
		err = sleep(waiting, 5*c.options.Backoff<<attempt)
	}
	switch {
	case q.Outcome == evidence.Answered:
	case waiting.Err() != nil:
		q.Outcome, q.Reason = evidence.Incomplete, words.New("archive.job_unfinished")
	case err != nil:
		return q, err
	}
	return q, cmp.Or(c.conclude(q), context.Cause(ctx))
}

// runJob submits the URL and polls until the job ends.
func (c *client) runJob(ctx context.Context, q *evidence.Query, o SaveOptions) (job, error) {
	form := url.Values{"url": {q.URL}, "capture_all": {"1"}}
	for name, on := range map[string]bool{"capture_screenshot": o.Screenshot, "capture_outlinks": o.Outlinks} {
		if on {
			form.Set(name, "1")
		}
	}
	k := call{
		address: c.root + "/save", purpose: archive.ForSave, index: true, form: form.Encode(), fields: []warc.Field{urlField(q.URL)}, secret: o.SecretKey,
		header: http.Header{"Accept": {"application/json"}, "Authorization": {"LOW " + o.AccessKey + ":" + o.SecretKey}},
	}
	for {
		r, err := c.ask(ctx, k)
		if err != nil {
			return job{}, err
		}
		r.close()
		var j job
		readable := json.Unmarshal(r.start, &j) == nil
		switch served, precision, dated := archive.ParseStamp(j.Timestamp); {
		case r.message != nil && r.message.Status == http.StatusUnauthorized:
			q.Outcome, q.Reason = evidence.Failed, words.New("archive.keys_refused")
		case r.verdict != archive.Content:
			q.Outcome, q.Reason = evidence.Failed, r.trouble()
		case j.Status == "success" && dated && precision == "":
			if !weburl.IsWeb(j.URL) {
				j.URL = q.URL
			}
			q.Outcome, q.Reason, q.Finished, q.Served = evidence.Answered, words.Message{}, true, served
			q.Link, q.Screenshot = c.playback+j.Timestamp+"/"+j.URL, j.Screenshot
		case readable && k.form != "" && j.ID != "" && j.Status != "error":
			k.address, k.form = c.root+"/save/status/"+url.PathEscape(j.ID), ""
			continue
		case j.Status == "pending":
			if err := sleep(ctx, 2*c.options.Backoff); err != nil {
				return j, err
			}
			continue
		default:
			said := cmp.Or(strings.TrimSpace(j.Code+" "+j.Message), string(r.start))
			q.Outcome, q.Reason = evidence.Failed, words.New("archive.job_failed", words.Text("said", strings.ToValidUTF8(said[:min(len(said), 300)], "")))
		}
		return j, nil
	}
}
