package pick

import (
	"context"
	"net/http"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/weburl"
)

// maxRedirects is where browsers give up.
const maxRedirects = 20

// Route is the way from a request to the capture that finally answers it.
type Route struct {
	// Redirects are the captures passed on the way, in order.
	Redirects []evidence.Capture
	// URL is the last URL asked for: the request's own, or the target of the last redirect.
	URL string
	// Capture answers URL. It is nil if the case has none, or if the redirects circle.
	Capture *evidence.Capture
	// Loop is true if the redirects circle or do not end.
	Loop bool
}

// Follow answers a request of the page with the given root, following recorded redirects.
func Follow(ctx context.Context, r evidence.Reader, root evidence.Capture, req Request) (Route, error) {
	first, ok, err := Element(ctx, r, root, req)
	if err != nil || !ok {
		return Route{URL: req.URL}, err
	}
	return follow(ctx, r, root, req, first)
}

func follow(ctx context.Context, r evidence.Reader, root evidence.Capture, req Request, c evidence.Capture) (Route, error) {
	var route Route
	for {
		target, err := location(ctx, r, c)
		if err != nil {
			return Route{}, err
		}
		if target == "" {
			route.URL, route.Capture = req.URL, &c
			return route, nil
		}
		route.Redirects = append(route.Redirects, c)
		req = req.redirected(c.Status, target)
		route.URL = target
		if len(route.Redirects) > maxRedirects {
			route.Loop = true
			return route, nil
		}
		captures, err := r.Captures(ctx, target)
		if err != nil {
			return Route{}, err
		}
		// A URL may redirect once and answer the next time, as sites do that first set a cookie.
		captures = slices.DeleteFunc(slices.Clone(captures), func(c evidence.Capture) bool {
			return IsRedirect(c) && route.passed(c.URL, c.Method)
		})
		var ok bool
		if c, ok = nearest(captures, root, req); !ok {
			route.Loop = route.passed(target, req.Method)
			return route, nil
		}
	}
}

func (route Route) passed(url, method string) bool {
	return slices.ContainsFunc(route.Redirects, func(c evidence.Capture) bool {
		return weburl.Compare(c.URL, url) == weburl.Exact && Request{Method: method, BodySHA256: c.RequestSHA256}.matches(c)
	})
}

func (r Request) redirected(status int, target string) Request {
	if status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect {
		r.URL = target
		return r
	}
	return Request{URL: target}
}

// location returns where a capture redirects to, or "" if it does not.
func location(ctx context.Context, r evidence.Reader, c evidence.Capture) (string, error) {
	if !IsRedirect(c) || !Readable(c) {
		return "", nil
	}
	response, err := r.Open(ctx, c)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	ref := response.Header.Get("Location")
	if target, ok := weburl.Resolve(c.URL, ref); ok && ref != "" && weburl.IsWeb(target) {
		return target, nil
	}
	return "", nil
}
