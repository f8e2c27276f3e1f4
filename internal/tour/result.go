package tour

import (
	"cmp"
	"encoding/json"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/befund/befund/internal/secret"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// Close closes the tab.
func (t *Tour) Close() { t.Tab.Close() }

// Result returns the visit. Call it once, after the tab and the proxy are closed.
func (t *Tour) Result() *visit.Visit {
	t.mu.Lock()
	defer t.mu.Unlock()
	v := t.visit
	// Late events must not touch what the caller now owns.
	t.visit = new(visit.Visit)
	v.Ended = time.Now().UTC()
	v.Requests = t.attribute(t.plan.Log.Requests(), v.Actions)
	v.FinalURL, v.Title = v.Last().URL, v.Last().Title
	if cause := t.budget.Cause(); cause != nil {
		v.Partial = true
		v.Warnings = slices.Insert(v.Warnings, 0, words.Of(cause))
	}
	t.findRoot(v)
	if len(t.messages) > 0 {
		data, _ := json.MarshalIndent(t.messages, "", " ") // Strings and times cannot fail.
		v.Artefacts = append(v.Artefacts, visit.Artefact{Name: "websocket.json", Role: visit.Messages, Data: data})
	}
	for _, m := range notices(v) {
		v.Warn(m)
	}
	return v
}

// attribute adds what the browser knows to what the proxy saw.
func (t *Tour) attribute(requests []visit.Request, actions []visit.Action) []visit.Request {
	for i := range requests {
		r := &requests[i]
		r.Kind = cmp.Or(r.Kind, t.Tab.Kind(r.URL), "other")
		r.After = sort.Search(len(actions), func(i int) bool { return actions[i].Time.After(r.Time) })
		if r.By == visit.ByPage && r.Kind == "other" && isDefaultIcon(r.URL) && !t.seen.icons[r.URL] {
			r.By = visit.ByBrowser
		}
		// What the default icon redirects to is no more the page's doing than the icon.
		if r.Kind == "other" && slices.ContainsFunc(requests[:i], func(o visit.Request) bool {
			return o.By == visit.ByBrowser && o.Location != "" && strings.HasSuffix(r.URL, o.Location)
		}) {
			r.By = visit.ByBrowser
		}
	}
	return requests
}

func isDefaultIcon(url string) bool {
	return strings.Count(url, "/") == 3 && strings.HasSuffix(url, "/favicon.ico")
}

// findRoot names the response that the last view was built from or, failing a view, the last document that came.
func (t *Tour) findRoot(v *visit.Visit) {
	var last, root *visit.Request
	for i := range v.Requests {
		r := &v.Requests[i]
		if r.Kind != "document" {
			continue
		}
		if last = r; r.Status != 0 && (root == nil || root.URL != secret.WithoutUserinfo(v.Last().RootURL) || r.URL == root.URL) {
			root = r
		}
	}
	if root != nil {
		v.RootURL, v.Status = root.URL, root.Status
	}
	switch {
	case last != nil && last.Status == 0:
		v.Lacks(words.New("browser.no_document", words.Text("url", last.URL), words.Part("reason", last.Reason)))
	case t.arrival.Download:
		v.Note(words.New("browser.download"))
	case t.arrival.Refusal != "" && v.Status < 400:
		v.Lacks(words.New("browser.refused", words.Text("url", v.URL), words.Text("code", t.arrival.Refusal)))
	}
	if root != nil && strings.HasPrefix(strings.ToLower(root.Location), "file:") {
		v.Lacks(words.New("browser.local_file", words.Text("url", root.Location)))
	}
}
