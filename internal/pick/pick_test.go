package pick_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/when"
)

func at(t *testing.T, text string) when.Period {
	t.Helper()
	if text == "" {
		return when.Period{}
	}
	p, err := when.Parse(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func noteIDs(c pick.Choice) (ids []string) {
	for _, n := range c.Notes {
		ids = append(ids, n.ID)
	}
	return ids
}

func TestRoot(t *testing.T) {
	var c memcase.Case
	c.Add("http://a.example/p", "2019-02-01T00:00:00Z", 200, "one")
	c.Add("http://a.example/p", "2019-11-01T00:00:00Z", 200, "two")
	c.Add("https://a.example/p", "2021-05-01T00:00:00Z", 200, "three")
	c.Add("http://a.example/P", "2022-05-01T00:00:00Z", 200, "another page")
	c.Add("http://a.example/p", "2023-01-01T00:00:00Z", 200, "a form's reply").Method = "POST"
	const day = 24 * time.Hour
	for _, tc := range []struct {
		want   pick.Want
		at, id string
		basis  pick.Basis
		offset time.Duration
		notes  []string
	}{
		{pick.Want{URL: "http://a.example/p"}, "2019", "A0001-2", pick.InPeriod, 0, []string{"pick.other_versions"}},
		{pick.Want{URL: "http://a.example/p"}, "2019-03", "A0001-1", pick.Nearest, -28 * day, []string{"pick.earlier"}},
		{pick.Want{URL: "http://a.example/p"}, "2019-10-30", "A0001-2", pick.Nearest, day, []string{"pick.later"}},
		{pick.Want{URL: "http://a.example/p"}, "2019-10", "A0001-2", pick.Nearest, 0, []string{"pick.later"}},
		{pick.Want{URL: "http://a.example/p"}, "2021", "A0001-3", pick.InPeriod, 0, []string{"pick.variant"}},
		{pick.Want{URL: "http://a.example/p"}, "", "A0001-2", pick.Newest, 0, []string{"pick.closer_variant"}},
		{pick.Want{URL: "http://a.example/p", AnyScheme: true}, "", "A0001-3", pick.Newest, 0, nil},
		{pick.Want{URL: "https://a.example/p"}, "2022-01-01", "A0001-3", pick.Nearest, -245 * day, []string{"pick.earlier"}},
		{pick.Want{URL: "http://a.example/P"}, "", "A0001-4", pick.Newest, 0, nil},
		{pick.Want{URL: "http://a.example/p", Capture: "a0001-5"}, "", "A0001-5", pick.Named, 0, nil},
	} {
		tc.want.At = at(t, tc.at)
		got, err := pick.Root(t.Context(), &c, tc.want)
		if err != nil || got.Root.ID != tc.id || got.Basis != tc.basis || got.Offset != tc.offset || !slices.Equal(noteIDs(got), tc.notes) {
			t.Errorf("%s at %q: got %s, %s, %v, %v, %v", tc.want.URL, tc.at, got.Root.ID, got.Basis, got.Offset, noteIDs(got), err)
		}
	}
	for _, want := range []pick.Want{{URL: "http://b.example/"}, {URL: "http://a.example/p", Source: "elsewhere"}} {
		if _, err := pick.Root(t.Context(), &c, want); !errors.Is(err, pick.ErrNoCapture) {
			t.Errorf("%+v: got %v", want, err)
		}
	}
}

func TestRedirectsUnderOneKeyEndAtThePage(t *testing.T) {
	var c memcase.Case
	const second = "2020-01-01T00:00:00Z"
	c.Add("http://a.example/", second, 301, "", "Location: https://a.example/")
	c.Add("https://a.example/", second, 301, "", "Location: https://www.a.example/")
	page := c.Add("https://www.a.example/", second, 200, "here")
	for hops, url := range []string{"https://www.a.example/", "https://a.example/", "http://a.example/"} {
		got, err := pick.Root(t.Context(), &c, pick.Want{URL: url})
		if err != nil || got.Root.ID != page.ID || len(got.Redirects) != hops || len(got.Notes) > 0 {
			t.Errorf("%s: got %s after %d redirects, %v, %v", url, got.Root.ID, len(got.Redirects), got.Notes, err)
		}
	}
}

func TestRedirectsThatLeadNowhereAreNamed(t *testing.T) {
	var c memcase.Case
	c.Add("http://a.example/loop", "2020-01-01T00:00:00Z", 302, "", "Location: /pool")
	c.Add("http://a.example/pool", "2020-01-01T00:00:00Z", 302, "", "Location: /loop")
	c.Add("http://a.example/lost", "2020-01-01T00:00:00Z", 301, "", "Location: https://a.example/lost")
	c.Add("http://a.example/old", "2020-01-01T00:00:00Z", 301, "", "Location: /new")
	c.Add("http://a.example/new", "2022-01-01T00:00:00Z", 200, "two years on")
	for path, want := range map[string][]string{
		"loop": {"pick.redirect_loop"}, "lost": {"pick.redirect_lost"}, "old": {"pick.later", "pick.redirect_apart"},
	} {
		got, err := pick.Root(t.Context(), &c, pick.Want{URL: "http://a.example/" + path, At: at(t, "2020")})
		if err != nil || !slices.Equal(noteIDs(got), want) {
			t.Errorf("%s: got %v, %v", path, noteIDs(got), err)
		}
	}
}

func TestWhatElseCouldHaveAnsweredIsNamed(t *testing.T) {
	var c memcase.Case
	const march = "2019-03-14T09:30:00Z"
	c.Add("http://a.example/", march, 302, "", "Location: /home")
	own := c.Add("http://a.example/home", "2019-03-14T09:30:05Z", 200, "price 10")
	c.Add("http://a.example/home", "2019-11-14T09:30:00Z", 200, "price 99")
	c.Add("http://a.example/home", march, 200, "price 5").Source = "opponent"
	c.Add("http://a.example/half", march, 302, "", "Location: /rest")
	foreign := c.Add("http://a.example/rest", march, 200, "only theirs")
	foreign.Source = "opponent"
	c.Add("http://a.example/twin", march, 200, "one")
	twin := c.Add("http://a.example/twin", march, 200, "two")
	c.Add("http://a.example/login", march, 401, "who are you?").Load = "L"
	admitted := c.Add("http://a.example/login", "2019-03-14T09:30:01Z", 200, "welcome")
	admitted.Load = "L"
	for _, tc := range []struct {
		path, at, id string
		notes        []string
	}{
		{"", "2019-03", own.ID, nil},
		{"", "2019", own.ID, []string{"pick.closer_target", "pick.other_versions"}},
		{"", "", own.ID, []string{"pick.closer_target"}},
		{"half", "", foreign.ID, []string{"pick.target_elsewhere"}},
		{"twin", "", twin.ID, []string{"pick.same_time"}},
		{"login", "2019", admitted.ID, nil},
	} {
		got, err := pick.Root(t.Context(), &c, pick.Want{URL: "http://a.example/" + tc.path, At: at(t, tc.at), Source: "memory"})
		if err != nil || got.Root.ID != tc.id || !slices.Equal(noteIDs(got), tc.notes) {
			t.Errorf("/%s at %q: got %s, %v, %v", tc.path, tc.at, got.Root.ID, noteIDs(got), err)
		}
	}
}

func TestElement(t *testing.T) {
	var c memcase.Case
	root := c.Add("http://a.example/", "2020-06-01T12:00:00Z", 200, "")
	root.Load = "load"
	c.Add("http://a.example/own", "2020-06-01T12:00:00Z", 200, "")
	c.Add("http://a.example/own", "2020-06-01T12:00:09Z", 200, "").Load = "load"
	c.Add("http://a.example/near", "2019-01-01T00:00:00Z", 200, "")
	c.Add("http://a.example/near", "2020-07-01T00:00:00Z", 200, "")
	c.Add("https://a.example/near", "2020-06-02T00:00:00Z", 200, "")
	c.Add("http://a.example/visit", "2015-01-01T00:00:00Z", 200, "")
	c.Add("https://a.example/visit", "2020-06-01T12:00:01Z", 200, "")
	c.Add("http://a.example/CASE", "2020-06-01T12:00:01Z", 200, "")
	c.Add("http://a.example/case", "2010-01-01T00:00:00Z", 200, "")
	post := c.Add("http://a.example/api", "2020-06-01T12:00:01Z", 200, "")
	post.Method, post.RequestSHA256 = "POST", "ab"
	for _, tc := range []struct {
		req pick.Request
		id  string
	}{
		{pick.Request{URL: "http://a.example/own"}, "A0001-3"},
		{pick.Request{URL: "http://a.example/near"}, "A0001-5"},
		{pick.Request{URL: "http://a.example/visit"}, "A0001-8"},
		{pick.Request{URL: "http://a.example/case"}, "A0001-10"},
		{pick.Request{URL: "http://a.example/api", Method: "POST", BodySHA256: "ab"}, "A0001-11"},
		{pick.Request{URL: "http://a.example/api", Method: "POST", BodySHA256: "cd"}, ""},
		{pick.Request{URL: "http://a.example/api"}, ""},
	} {
		if got, _, err := pick.Element(t.Context(), &c, *root, tc.req); err != nil || got.ID != tc.id {
			t.Errorf("%+v: got %q, %v", tc.req, got.ID, err)
		}
	}
}
