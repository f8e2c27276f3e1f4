package present

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/befund/befund/internal/words"
)

// Console writes progress, warnings and errors. It is a usecase.Observer.
type Console struct {
	out      io.Writer
	lang     words.Lang
	terminal bool

	mu      sync.Mutex
	said    map[string]bool
	task    string
	began   time.Time
	shown   time.Time
	pending bool // a progress line stands on the terminal
}

// NewConsole returns a console that writes to out, which is usually standard error.
func NewConsole(out io.Writer, lang words.Lang) *Console {
	_, terminal := terminalWidth(out)
	return &Console{out: out, lang: lang, terminal: terminal, said: map[string]bool{}}
}

// Inform tells of a step taken.
func (c *Console) Inform(m words.Message) { c.write(m.In(c.lang), false) }

// Warn says each warning once.
func (c *Console) Warn(m words.Message) {
	c.write(c.lang.Say("show.warning", words.Part("what", m)), true)
}

// Fail says why the program ends.
func (c *Console) Fail(err error) { c.write("befund: "+words.Of(err).In(c.lang), false) }

func (c *Console) write(text string, once bool) {
	c.clear()
	c.mu.Lock()
	defer c.mu.Unlock()
	if once && c.said[text] {
		return
	}
	c.said[text] = once
	_, _ = fmt.Fprintln(c.out, Safe(text))
}

func (c *Console) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending {
		_, _ = io.WriteString(c.out, "\r\x1b[K")
		c.pending = false
	}
}

// Progress keeps one line up to date on a terminal, and writes a line now and then to a log. Short work shows nothing.
func (c *Console) Progress(what string, done, total int64) {
	if done >= total {
		c.clear()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now, interval := time.Now(), 10*time.Second
	if c.terminal {
		interval = 300 * time.Millisecond
	}
	if what != c.task || done >= total {
		c.task, c.began, c.shown = what, now, now
	}
	if now.Sub(c.shown) < interval || done <= 0 {
		return
	}
	c.shown = now
	left := time.Duration(float64(now.Sub(c.began)) * float64(total-done) / float64(done))
	text := Safe(c.lang.Say("show.progress", words.Text("what", what), words.Count("percent", 100*done/total), words.Span("left", left.Round(time.Second))))
	if c.pending = c.terminal; c.terminal {
		_, _ = io.WriteString(c.out, "\r\x1b[K"+text)
	} else {
		_, _ = fmt.Fprintln(c.out, text)
	}
}
