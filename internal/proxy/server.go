// Package proxy is the browser's side of befund's proxies. It accepts plain requests and tunnels on loopback, opens
// TLS with a key that only our browser trusts, and hands each request on with its bytes intact. It never dials out.
package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/befund/befund/internal/words"
)

// Handler answers one request by writing to the client. It reports whether the connection can carry another.
type Handler func(r *Request, client *Client) (reusable bool)

// Client is the browser's end of a connection.
type Client struct {
	net.Conn
	in *bufio.Reader
}

func newClient(conn net.Conn) *Client { return &Client{conn, bufio.NewReader(conn)} }

// Read returns what the browser sends after its request, as on a WebSocket.
func (c *Client) Read(p []byte) (int, error) { return c.in.Read(p) }

// Fail makes the browser see a network error. The reply contradicts itself on purpose: an error page of ours could
// pass for the origin's, and after a bare hang-up the browser would ask again.
func (c *Client) Fail() {
	_, _ = io.WriteString(c, "HTTP/1.1 502 No Response\r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n")
}

// Server is a listening proxy.
type Server struct {
	listener net.Listener
	handler  Handler
	closed   context.Context
	close    context.CancelFunc
	running  sync.WaitGroup
}

// Listen starts a proxy on a free loopback port. With a nil handler it refuses everything.
func Listen(handler Handler) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, words.Error("browser.no_port", words.Cause(err))
	}
	s := &Server{listener: listener, handler: handler}
	s.closed, s.close = context.WithCancel(context.Background())
	s.running.Go(s.accept)
	return s, nil
}

// Addr returns the proxy's host and port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Close hangs up on the browser and waits for the handlers to return.
func (s *Server) Close() {
	s.close()
	_ = s.listener.Close()
	s.running.Wait()
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.running.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(s.closed, func() { _ = conn.Close() })()
			s.serve(newClient(conn), "")
		})
	}
}

// serve answers the requests on one connection. Inside a tunnel, origin is its scheme and authority.
func (s *Server) serve(client *Client, origin string) {
	for {
		r, err := readRequest(client.in, origin)
		if err != nil {
			return
		}
		reusable := false
		switch {
		case s.handler == nil:
			client.Fail()
		case r.Method == http.MethodConnect:
			s.tunnel(client, r.Host)
		default:
			reusable = s.handler(r, client)
		}
		r.Body.Close()
		if !reusable {
			return
		}
	}
}

func (s *Server) tunnel(client *Client, authority string) {
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection Established\r\n\r\n"); err != nil {
		return
	}
	first, err := client.in.Peek(1)
	if err != nil {
		return
	}
	// A WebSocket is tunnelled even without TLS.
	const tlsHandshake = 0x16
	if first[0] != tlsHandshake {
		s.serve(client, "http://"+authority)
		return
	}
	conn := tls.Server(client, identity().config)
	defer conn.Close()
	s.serve(newClient(conn), "https://"+authority)
}
