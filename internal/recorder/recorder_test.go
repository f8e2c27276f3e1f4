package recorder

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/befund/befund/internal/proxy"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/warc"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listen hands each connection to serve, and then closes it.
func listen(t *testing.T, serve func(net.Conn, *bufio.Reader)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn, bufio.NewReader(conn))
			}()
		}
	}()
	return listener.Addr().String()
}

// origin answers one request on each connection with the given bytes, and passes on the request's head.
func origin(t *testing.T, response string) (string, chan string) {
	t.Helper()
	heads := make(chan string, 10)
	return listen(t, func(conn net.Conn, in *bufio.Reader) {
		head, _ := proxy.ReadHead(in)
		heads <- string(head)
		_, _ = io.WriteString(conn, response)
	}), heads
}

type bench struct {
	*Recorder
	file    bytes.Buffer
	stopped atomic.Value
}

func start(t *testing.T, network Network, maxBytes int64) *bench {
	t.Helper()
	if network.Resolve == nil {
		network.Resolve = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
	}
	route, err := network.Route()
	check(t, err)
	b := new(bench)
	b.Recorder, err = Start(warc.NewWriter(&b.file), Options{Route: route, Load: "L1", MaxBytes: maxBytes, Stop: func(cause error) { b.stopped.Store(cause.Error()) }})
	check(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// browse sends a request as the browser would, and returns all that comes back.
func (b *bench) browse(t *testing.T, request string) string {
	t.Helper()
	conn, err := net.Dial("tcp", b.Addr())
	check(t, err)
	defer conn.Close()
	_, _ = io.WriteString(conn, request)
	_ = conn.(*net.TCPConn).CloseWrite()
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

func (b *bench) fetch(t *testing.T, url string) visit.Request {
	t.Helper()
	r, err := proxy.NewRequest(url)
	check(t, err)
	b.Fetch(r)
	requests := b.Log.Requests()
	return requests[len(requests)-1]
}

type stored struct {
	*warc.Record
	block string
}

func (b *bench) records(t *testing.T) map[string][]stored {
	t.Helper()
	check(t, b.Close())
	file, byType := bytes.NewReader(b.file.Bytes()), map[string][]stored{}
	if file.Size() == 0 {
		return nil
	}
	summary, err := warc.Scan(t.Context(), file, file.Size(), warc.Handler{Record: func(r *warc.Record) error {
		_, block, err := warc.Open(file, file.Size(), r.Place)
		if err != nil {
			return err
		}
		data, err := io.ReadAll(block)
		byType[r.Type] = append(byType[r.Type], stored{r, string(data)})
		return errors.Join(err, block.Close())
	}})
	if check(t, err); summary.Faults > 0 {
		t.Errorf("%d faults", summary.Faults)
	}
	return byType
}

const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

func TestWireBytesAreKeptInBothDirections(t *testing.T) {
	const chunked = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"
	for name, c := range map[string]struct{ interim, response, truncated string }{
		"odd headers":     {"", "HTTP/1.1 200 Fine\r\nzeta:1\r\nALPHA:  2 \r\nno colon\r\nzeta: 3\r\ncontent-length: 2\r\n\r\nok", ""},
		"chunks":          {"", chunked + "2;x=y\r\nab\r\n1\r\nc\r\n0\r\nTrailer: 1\r\n\r\n", ""},
		"bare line feeds": {"", "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nab\n0\n\n", ""},
		"until close":     {"", "HTTP/1.0 200 OK\r\n\r\nall of it", ""},
		"wrong coding":    {"", "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 5\r\n\r\nplain", ""},
		"no content":      {"", "HTTP/1.1 304 Not Modified\r\nContent-Length: 99\r\n\r\n", ""},
		"early hints":     {"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n", ok, ""},
		"large":           {"", "HTTP/1.1 200 OK\r\nContent-Length: 3000000\r\n\r\n" + strings.Repeat("abc", 1e6), ""},
		"short":           {"", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok", "disconnect"},
		"cut chunk":       {"", chunked + "2\r\nab\r\n9\r\nc", "disconnect"},
	} {
		t.Run(name, func(t *testing.T) {
			address, heads := origin(t, c.interim+c.response)
			b := start(t, Network{}, 1<<30)
			const rest = "/a%zz HTTP/1.1\r\nhost: x\r\nb: 1\r\nA: 2\r\n\r\n"
			reply := b.browse(t, "GET http://"+address+rest)
			records := b.records(t)
			response := records["response"][0]
			if reply != c.response || response.block != c.response {
				t.Errorf("the browser got %.200q and the record has %.200q", reply, response.block)
			}
			if sent := <-heads; sent != "GET "+rest || records["request"][0].block != sent {
				t.Errorf("the origin got %q and the record has %q", sent, records["request"][0].block)
			}
			if response.Truncated != c.truncated || response.Fields.Get("Befund-Load") != "L1" || b.Log.Requests()[0].Truncated != (c.truncated != "") {
				t.Errorf("%+v", response.Record)
			}
			if c.interim != "" && records["metadata"][1].block != c.interim {
				t.Errorf("the interim response is lost: %v", records["metadata"])
			}
		})
	}
}

func TestFailuresAreLoggedAndNeverRecorded(t *testing.T) {
	for response, reason := range map[string]string{"": "capture.no_response", "SSH-2.0\r\n": "capture.not_http", "HTTP/1.1 200 OK\r\nCut": "capture.no_response"} {
		address, _ := origin(t, response)
		b := start(t, Network{}, 1000)
		b.browse(t, "GET http://"+address+"/ HTTP/1.1\r\n\r\n")
		if r := b.Log.Requests()[0]; r.Outcome != visit.Failed || r.Reason.ID != reason || len(b.records(t)["response"]) > 0 {
			t.Errorf("%q: %+v", response, r)
		}
	}
	b := start(t, Network{Resolve: func(context.Context, string) ([]string, error) { return nil, errors.New("NXDOMAIN") }}, 1000)
	if r := b.fetch(t, "http://gone.test/"); r.Reason.ID != "capture.no_address" {
		t.Errorf("%+v", r)
	}
}

func TestSizeBudgetCutsAtTheByte(t *testing.T) {
	address, _ := origin(t, "HTTP/1.1 200 OK\r\nContent-Length: 5000\r\n\r\n"+strings.Repeat("x", 5000))
	b := start(t, Network{}, 1000)
	b.fetch(t, "http://"+address+"/")
	late := b.fetch(t, "http://"+address+"/late")
	if r := b.records(t)["response"]; len(r) != 1 || r[0].Size != 1000 || r[0].Truncated != "length" || b.stopped.Load() == nil || late.Reason.ID != "capture.size_spent" {
		t.Errorf("%+v %+v", r, late)
	}
}

func TestClosedIdleConnectionAndDeadAddressAreSurvived(t *testing.T) {
	address, _ := origin(t, ok)
	b := start(t, Network{
		Resolve: func(context.Context, string) ([]string, error) { return []string{"192.0.2.1", "192.0.2.2"}, nil },
		Dial: func(_ context.Context, network, to string) (net.Conn, error) {
			if to != "192.0.2.2:80" {
				return nil, errors.New("unreachable")
			}
			return net.Dial(network, address)
		},
	}, 1000)
	for i := range 3 {
		if r := b.fetch(t, "http://a.test/"); r.Status != 200 || r.Connection != i+1 {
			t.Errorf("%+v", r)
		}
	}
	if c := b.Connections()[0]; len(c.DNS) != 2 || c.Peer != address {
		t.Errorf("%+v", c)
	}
}

func secureOrigin(t *testing.T) (*httptest.Server, *x509.CertPool) {
	t.Helper()
	s := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "secure") }))
	t.Cleanup(s.Close)
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	return s, roots
}

func TestCertificateVerdicts(t *testing.T) {
	s, roots := secureOrigin(t)
	for problem, network := range map[string]Network{"": {Roots: roots}, "capture.certificate_untrusted": {Roots: x509.NewCertPool()}} {
		b := start(t, network, 1000)
		if first, second := b.fetch(t, s.URL+"/"), b.fetch(t, s.URL+"/"); first.Status != 200 || second.Connection != 1 {
			t.Errorf("%+v %+v", first, second)
		}
		if verdict := b.Connections()[0].TLS; verdict.Valid != (problem == "") || verdict.Problem.ID != problem || verdict.Chain[0] != summary(s.Certificate()) {
			t.Errorf("%+v", verdict)
		}
		if !strings.Contains(b.records(t)["metadata"][0].block, "BEGIN CERTIFICATE") {
			t.Error("the chain is not in the file")
		}
	}
	expired := *s.Certificate()
	expired.NotAfter = expired.NotBefore
	if verdict := judge(tls.ConnectionState{PeerCertificates: []*x509.Certificate{&expired}}, "127.0.0.1", roots); verdict.Problem.ID != "capture.certificate_dates" {
		t.Errorf("%+v", verdict)
	}
}

func splice(conn net.Conn, in io.Reader, to string) {
	if out, err := net.Dial("tcp", to); err == nil {
		defer out.Close()
		go func() { _, _ = io.Copy(out, in); _ = out.Close() }()
		_, _ = io.Copy(conn, out)
	}
}

func TestUpstreamProxies(t *testing.T) {
	s, roots := secureOrigin(t)
	httpProxy := listen(t, func(conn net.Conn, in *bufio.Reader) {
		switch head, _ := proxy.ReadHead(in); {
		case !bytes.Contains(head, []byte("Proxy-Authorization: Basic dXNlcjpzZXNhbWU=\r\n")):
			fmt.Fprint(conn, "HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
		case bytes.HasPrefix(head, []byte("CONNECT example.com:443 ")):
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			splice(conn, in, s.Listener.Addr().String())
		case bytes.HasPrefix(head, []byte("GET http://example.com/ ")):
			fmt.Fprint(conn, ok)
		}
	})
	socksProxy := listen(t, func(conn net.Conn, in *bufio.Reader) {
		_, _ = in.Discard(3)
		_, _ = conn.Write([]byte{5, 0})
		const want = "\x05\x01\x00\x03\x0bexample.com\x01\xbb"
		if got, _ := in.Peek(len(want)); string(got) == want {
			_, _ = in.Discard(len(want))
			_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
			splice(conn, in, s.Listener.Addr().String())
		}
	})
	for _, c := range []struct {
		proxy, url string
		status     int
	}{
		{"user:sesame@" + httpProxy, "https://example.com/", 200}, {"http://user:sesame@" + httpProxy, "http://example.com/", 200},
		{"socks5://" + socksProxy, "https://example.com/", 200}, {httpProxy, "https://example.com/", 0}, {httpProxy, "http://example.com/", 0},
	} {
		b := start(t, Network{Proxy: c.proxy, Roots: roots, Resolve: func(context.Context, string) ([]string, error) {
			return nil, errors.New("names are the proxy's business")
		}}, 1000)
		r := b.fetch(t, c.url)
		if r.Status != c.status || c.status == 0 && !strings.Contains(r.Reason.String(), "407") {
			t.Errorf("%+v: %+v", c, r)
		}
		if all := fmt.Sprint(b.records(t), b.route.Proxy()); strings.Contains(all, "sesame") || strings.Contains(all, "dXNlcjpzZXNhbWU") {
			t.Error("the proxy's password was kept")
		}
	}
	if _, err := (Network{Proxy: "ftp://user:sesame@x"}).Route(); err == nil || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v", err)
	}
}
