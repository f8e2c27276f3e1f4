package proxy

import (
	"bytes"
	"io"
	"os"
)

const spoolInMemory = 1 << 20

// Spool holds bytes in memory while they are few, and in a temporary file beyond that. The zero value is empty.
type Spool struct {
	memory []byte
	file   *os.File
	named  bool
	size   int64
}

// Write appends p.
func (s *Spool) Write(p []byte) (int, error) {
	if s.file == nil && len(s.memory)+len(p) <= spoolInMemory {
		s.memory = append(s.memory, p...)
		s.size += int64(len(p))
		return len(p), nil
	}
	if s.file == nil {
		if err := s.spill(); err != nil {
			return 0, err
		}
	}
	n, err := s.file.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *Spool) spill() error {
	file, err := os.CreateTemp("", "befund-spool-")
	if err != nil {
		return err
	}
	// Where the system allows it, the file loses its name at once, so that not even a crash leaves it behind.
	s.file, s.named = file, os.Remove(file.Name()) != nil
	n, err := file.Write(s.memory)
	s.memory, s.size = nil, int64(n)
	return err
}

// Size returns the number of bytes held.
func (s *Spool) Size() int64 { return s.size }

// Reader returns the bytes held so far.
func (s *Spool) Reader() *io.SectionReader {
	if s.file != nil {
		return io.NewSectionReader(s.file, 0, s.size)
	}
	return io.NewSectionReader(bytes.NewReader(s.memory), 0, s.size)
}

// Close lets the bytes go.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		if s.named {
			_ = os.Remove(s.file.Name())
		}
	}
	*s = Spool{}
}

// Message is a head followed by a body, to be read as one.
type Message struct {
	Head []byte
	Body *io.SectionReader
}

// Size returns the length of both together.
func (m Message) Size() int64 { return int64(len(m.Head)) + m.Body.Size() }

// ReadAt implements io.ReaderAt.
func (m Message) ReadAt(p []byte, at int64) (int, error) {
	n := copy(p, m.Head[min(at, int64(len(m.Head))):])
	if n == len(p) {
		return n, nil
	}
	more, err := m.Body.ReadAt(p[n:], at+int64(n-len(m.Head)))
	return n + more, err
}
