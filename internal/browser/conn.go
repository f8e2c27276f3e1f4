package browser

import (
	"context"
	"io"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/befund/befund/internal/words"
)

// conn routes DevTools messages by session. chromedp's own router knows only the tabs that it opened, while a capture
// must also prepare every pop-up and worker before its first script runs.
type conn struct {
	outbox chan *cdproto.Message
	lost   context.Context

	mu        sync.Mutex
	lastID    int64
	waiting   map[int64]waiter
	listeners map[target.SessionID]func(event)
}

type waiter struct {
	session target.SessionID
	reply   chan *cdproto.Message
}

type event = *cdproto.Message

// session addresses one window, frame or worker; the one without an ID addresses the browser.
type session struct {
	conn *conn
	id   target.SessionID
}

var errGone = words.Error("browser.gone")

func connect(replies io.ReadCloser, commands io.WriteCloser) session {
	pipe := chromedp.NewPipeConn(replies, commands)
	lost, lose := context.WithCancel(context.Background())
	c := &conn{
		outbox: make(chan *cdproto.Message, 4096), lost: lost,
		waiting: map[int64]waiter{}, listeners: map[target.SessionID]func(event){},
	}
	go func() {
		defer lose()
		for {
			m := new(cdproto.Message)
			if pipe.Read(lost, m) != nil {
				return
			}
			c.route(m)
		}
	}()
	go func() {
		for lost.Err() == nil {
			select {
			case m := <-c.outbox:
				_ = pipe.Write(lost, m) // The reader notices a broken pipe.
			case <-lost.Done():
			}
		}
	}()
	return session{conn: c}
}

func (c *conn) route(m *cdproto.Message) {
	c.mu.Lock()
	w, awaited := c.waiting[m.ID]
	delete(c.waiting, m.ID)
	listener := c.listeners[m.SessionID]
	c.mu.Unlock()
	if awaited {
		w.reply <- m
	} else if m.Method != "" && listener != nil {
		listener(m)
	}
}

func (s session) child(id target.SessionID) session { return session{s.conn, id} }

// listen sets the function that gets the session's events, in order. It must not wait for a reply.
func (s session) listen(listener func(event)) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.conn.listeners[s.id] = listener
}

// detached is the event that a session's listener gets last.
const detached = "befund.detached"

// end fails the calls that wait on a session which the browser has closed.
func (s session) end() {
	s.conn.mu.Lock()
	listener := s.conn.listeners[s.id]
	delete(s.conn.listeners, s.id)
	for id, w := range s.conn.waiting {
		if w.session == s.id {
			close(w.reply)
			delete(s.conn.waiting, id)
		}
	}
	s.conn.mu.Unlock()
	if listener != nil {
		listener(&cdproto.Message{Method: detached})
	}
}

func (s session) resume() { post(s, runtime.RunIfWaitingForDebugger, cdp.Empty{}) }

// pending waits for the reply to a command that has been sent.
type pending func(ctx context.Context, result any) error

// post sends a command without waiting. A session carries out its commands in order.
func post[P, R any](s session, command cdp.Command[P, R], params P) pending {
	data, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		return func(context.Context, any) error { return err }
	}
	c, reply := s.conn, make(chan *cdproto.Message, 1)
	c.mu.Lock()
	c.lastID++
	m := &cdproto.Message{ID: c.lastID, SessionID: s.id, Method: cdproto.MethodType(command.Method), Params: data}
	c.waiting[m.ID] = waiter{s.id, reply}
	c.mu.Unlock()
	select {
	case c.outbox <- m:
	default: // The browser has long stopped reading.
		close(reply)
	}
	return func(ctx context.Context, result any) error {
		select {
		case m := <-reply:
			return decode(m, result)
		case <-c.lost.Done():
			return errGone
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func decode(reply *cdproto.Message, result any) error {
	switch {
	case reply == nil:
		return errGone
	case reply.Error != nil:
		return reply.Error
	case result == nil:
		return nil
	}
	return jsonv2.Unmarshal(reply.Result, result, chromedp.DefaultUnmarshalOptions)
}

func call[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (R, error) {
	var result R
	err := post(s, command, params)(ctx, &result)
	return result, err
}

func do[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) error {
	return post(s, command, params)(ctx, nil)
}

// on calls handle if e is of the given kind.
func on[E any](e event, kind cdp.Event[E], handle func(E)) {
	var params E
	if string(e.Method) == kind.Method && jsonv2.Unmarshal(e.Params, &params, chromedp.DefaultUnmarshalOptions) == nil {
		handle(params)
	}
}
