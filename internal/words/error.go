package words

import "syscall"

// Error returns an error that can be shown in either language. It wraps the error given through [Cause].
func Error(id string, args ...Arg) error { return &failure{New(id, args...)} }

// Cause fills the placeholder {cause} with err.
func Cause(err error) Arg {
	return Arg{Name: "cause", Message: new(Of(err)), cause: err}
}

// Of returns the message of an error. An error from outside the catalogue keeps its own words.
func Of(err error) Message {
	// Only the outermost error counts: looking deeper would drop what a wrapper added.
	switch e := err.(type) { //nolint:errorlint // see above
	case *failure:
		return e.message
	case syscall.Errno:
		return ofErrno(e)
	case marked:
		return Of(e.error)
	}
	return Verbatim(err.Error())
}

// Verbatim returns text that is not ours to translate as a message.
func Verbatim(text string) Message { return New("words.verbatim", Text("text", text)) }

// Mark returns err with the same words, such that errors.Is also matches kind.
func Mark(kind, err error) error { return marked{err, kind} }

type failure struct{ message Message }

func (f *failure) Error() string { return f.message.String() }

func (f *failure) Unwrap() error {
	for _, a := range f.message.Args {
		if a.cause != nil {
			return a.cause
		}
	}
	return nil
}

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }
