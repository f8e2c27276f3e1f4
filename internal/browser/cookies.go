package browser

import (
	"context"
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
)

// SetCookie stores a cookie for as long as the tab lives. A Domain that starts with a dot includes its subdomains.
func (t *Tab) SetCookie(ctx context.Context, c *http.Cookie) error {
	param := &network.CookieParam{Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HttpOnly}
	switch {
	case strings.HasPrefix(c.Domain, "."):
		param.Domain = c.Domain
	case c.Secure:
		param.URL = "https://" + c.Domain
	default:
		param.URL = "http://" + c.Domain
	}
	return do(ctx, t.browser.root, storage.SetCookies, storage.SetCookiesParams{BrowserContextID: t.context, Cookies: []*network.CookieParam{param}})
}

// CookieHeader returns the cookies that the tab holds for a URL, as a Cookie header has them.
func (t *Tab) CookieHeader(ctx context.Context, url string) (string, error) {
	type jar struct {
		Cookies []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"cookies"`
	}
	get := cdp.Command[network.GetCookiesParams, jar]{Method: network.GetCookies.Method}
	found, err := call(ctx, t.window().session, get, network.GetCookiesParams{URLs: []string{url}})
	var pairs []string
	for _, c := range found.Cookies {
		pairs = append(pairs, c.Name+"="+c.Value)
	}
	return strings.Join(pairs, "; "), err
}
