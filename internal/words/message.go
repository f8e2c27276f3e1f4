// Package words holds every sentence that befund shows, in English and German.
//
// Code passes a [Message] around: an ID from the catalogue and typed arguments. It becomes a sentence only where it
// is shown, so findings and custody entries do not depend on the reader's language.
package words

import (
	"encoding/json"
	"slices"
	"time"
)

// Message is a sentence of the catalogue with its arguments. Its ID is stored in cases and reports, so an ID keeps
// its meaning once released.
type Message struct {
	ID   string
	Args []Arg

	// stored is the English wording read from JSON, shown when this version's catalogue lacks the ID.
	stored string
}

// Arg fills the placeholder {Name}. One of the value fields is set.
type Arg struct {
	Name    string     `json:"name"`
	Text    string     `json:"text,omitempty"`
	Count   *int64     `json:"count,omitempty"`
	Bytes   *int64     `json:"bytes,omitempty"`
	Seconds *float64   `json:"seconds,omitempty"`
	Time    *time.Time `json:"time,omitempty"`
	Message *Message   `json:"message,omitempty"`

	cause error
}

// New returns the message with the given ID.
func New(id string, args ...Arg) Message { return Message{ID: id, Args: args} }

// Text is shown as it is. Whoever prints the sentence makes it safe for that medium.
func Text(name, value string) Arg { return Arg{Name: name, Text: value} }

// Count is a whole number, shown with digit grouping. The one named "count" chooses between singular and plural.
func Count[N ~int | ~int64](name string, n N) Arg {
	return Arg{Name: name, Count: new(int64(n))}
}

// Bytes is a size, shown in decimal units.
func Bytes(name string, n int64) Arg { return Arg{Name: name, Bytes: &n} }

// Span is a length of time, shown without its sign.
func Span(name string, d time.Duration) Arg {
	return Arg{Name: name, Seconds: new(d.Abs().Seconds())}
}

// Time is an instant, shown in UTC.
func Time(name string, t time.Time) Arg { return Arg{Name: name, Time: new(t.UTC())} }

// Part nests one message in another.
func Part(name string, m Message) Arg { return Arg{Name: name, Message: &m} }

// IsZero reports whether m is no message at all.
func (m Message) IsZero() bool { return m.ID == "" }

// String returns the English sentence.
func (m Message) String() string { return m.In(English) }

// AppendNew appends the messages that the list does not hold yet.
func AppendNew(list []Message, more ...Message) []Message {
	for _, m := range more {
		if !slices.ContainsFunc(list, func(o Message) bool { return o.ID == m.ID && o.String() == m.String() }) {
			list = append(list, m)
		}
	}
	return list
}

type storedMessage struct {
	ID   string `json:"id"`
	Args []Arg  `json:"args,omitempty"`
	Text string `json:"text"`
}

// MarshalJSON adds the English sentence, so that a stored file can be read without the catalogue.
func (m Message) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedMessage{ID: m.ID, Args: m.Args, Text: m.String()})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Message) UnmarshalJSON(data []byte) error {
	var s storedMessage
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*m = Message{ID: s.ID, Args: s.Args}
	if !known(s.ID) {
		m.stored = s.Text
	}
	return nil
}
