package recorder

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"

	"github.com/befund/befund/internal/proxy"
	"github.com/befund/befund/internal/words"
)

// Network is the way out. The zero value is the system's resolver, a direct connection and the system's roots.
type Network struct {
	// Resolve returns a host's IP addresses.
	Resolve func(ctx context.Context, host string) ([]string, error)
	// Dial connects to an IP address and port.
	Dial  func(ctx context.Context, network, address string) (net.Conn, error)
	Roots *x509.CertPool
	// Proxy is an upstream proxy: http://, https:// or socks5://, with a user name and password if it needs them.
	// The environment's proxy settings are not used.
	Proxy string
}

// Route is a checked [Network].
type Route struct {
	network Network
	proxy   *url.URL
}

// Route checks the settings and fills in the defaults.
func (n Network) Route() (*Route, error) {
	if n.Resolve == nil {
		n.Resolve = systemResolve
	}
	if n.Dial == nil {
		n.Dial = new(net.Dialer).DialContext
	}
	if n.Proxy == "" {
		return &Route{network: n}, nil
	}
	if !strings.Contains(n.Proxy, "://") {
		n.Proxy = "http://" + n.Proxy
	}
	ports := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}
	u, err := url.Parse(n.Proxy)
	if err != nil || ports[u.Scheme] == "" || u.Hostname() == "" {
		// The setting is not repeated, since it may hold a password.
		return nil, words.Error("capture.bad_proxy")
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme]))
	return &Route{n, u}, nil
}

// systemResolve treats names under localhost as browsers do.
func systemResolve(ctx context.Context, host string) ([]string, error) {
	if strings.HasSuffix(host, ".localhost") {
		host = "localhost"
	}
	return net.DefaultResolver.LookupHost(ctx, host)
}

// Proxy returns the upstream proxy without its credentials, or "".
func (r *Route) Proxy() string {
	if r.proxy == nil {
		return ""
	}
	return r.proxy.Scheme + "://" + r.proxy.Host
}

// DialContext connects to a host and port as a capture would.
func (r *Route) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	conn, _, err := r.open(ctx, address, true)
	return conn, err
}

// forwards reports whether plain requests are handed to the proxy, rather than tunnelled through it.
func (r *Route) forwards() bool { return r.proxy != nil && strings.HasPrefix(r.proxy.Scheme, "http") }

// open returns a connection that carries requests to address, and the resolver's answers for it.
func (r *Route) open(ctx context.Context, address string, tunnel bool) (net.Conn, []string, error) {
	if r.proxy == nil {
		return r.direct(ctx, address)
	}
	conn, _, err := r.direct(ctx, r.proxy.Host)
	if err == nil {
		raw := conn
		defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
		if conn, err = r.through(ctx, raw, address, tunnel); err != nil {
			_ = raw.Close()
		}
	}
	if err != nil {
		return nil, nil, words.Error("capture.proxy_failed", words.Text("proxy", r.Proxy()), words.Cause(err))
	}
	return conn, nil, nil
}

func (r *Route) direct(ctx context.Context, address string) (net.Conn, []string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, nil, err
	}
	candidates := []string{host}
	var answers []string
	if _, err := netip.ParseAddr(host); err != nil {
		if answers, err = r.network.Resolve(ctx, host); err != nil || len(answers) == 0 {
			return nil, nil, words.Error("capture.no_address", words.Text("host", host), words.Cause(cmp.Or(err, errors.New("NODATA"))))
		}
		candidates = answers
	}
	conn, err := r.race(ctx, candidates, port)
	if err != nil {
		return nil, nil, words.Error("capture.no_connection", words.Text("host", address), words.Cause(err))
	}
	return conn, answers, nil
}

// race tries the addresses in order, starting the next when one fails or is slow.
func (r *Route) race(ctx context.Context, addresses []string, port string) (net.Conn, error) {
	const headStart = 300 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	results, decided := make(chan attempt), make(chan struct{})
	defer close(decided)
	var failure error
	for started, failed := 0, 0; failed < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go func(address string) {
				conn, err := r.network.Dial(ctx, "tcp", net.JoinHostPort(address, port))
				select {
				case results <- attempt{conn, err}:
				case <-decided:
					if err == nil {
						_ = conn.Close()
					}
				}
			}(addresses[started])
			started, next = started+1, time.After(headStart)
		}
		select {
		case a := <-results:
			if a.err == nil {
				return a.conn, nil
			}
			failed, failure = failed+1, cmp.Or(failure, a.err)
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, failure
}

func (r *Route) through(ctx context.Context, conn net.Conn, address string, tunnel bool) (net.Conn, error) {
	if !r.forwards() {
		dialer, err := socks.FromURL(r.proxy, connected{conn})
		if err != nil {
			return nil, err
		}
		_, err = dialer.Dial("tcp", address)
		return conn, err
	}
	if r.proxy.Scheme == "https" {
		secure := tls.Client(conn, &tls.Config{ServerName: r.proxy.Hostname(), RootCAs: r.network.Roots})
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		conn = secure
	}
	if !tunnel {
		return conn, nil
	}
	if _, err := fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n%s\r\n", address, r.authorization()); err != nil {
		return nil, err
	}
	head, err := proxy.ReadHead(bufio.NewReader(conn))
	if err != nil {
		return nil, err
	}
	if status := statusOf(head); status/100 != 2 {
		return nil, refusal(status)
	}
	return conn, nil
}

func refusal(status int) error {
	return words.Error("capture.proxy_refused", words.Count("status", status))
}

// authorization returns the header line with the upstream proxy's credentials, or "".
func (r *Route) authorization() string {
	if r.proxy.User == nil {
		return ""
	}
	password, _ := r.proxy.User.Password()
	return "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(r.proxy.User.Username()+":"+password)) + "\r\n"
}

// connected is a dialler that has dialled already.
type connected struct{ conn net.Conn }

func (c connected) Dial(string, string) (net.Conn, error) { return c.conn, nil }
