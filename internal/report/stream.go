package report

import (
	"io"
	"strings"
	"unicode/utf8"
)

// Stream returns a writer for what a device prints. It goes to stdout as it comes, or beside a JSON document to
// stderr, with the characters that a terminal would obey spelled out.
func (c *Console) Stream() io.Writer { return &stream{console: c} }

type stream struct {
	console *Console
	pending []byte // the start of a character
}

func (s *stream) Write(data []byte) (int, error) {
	var shown strings.Builder
	for s.pending = append(s.pending, data...); utf8.FullRune(s.pending); {
		r, size := utf8.DecodeRune(s.pending)
		s.pending = s.pending[size:]
		if r == '\n' || r == '\t' {
			shown.WriteRune(r)
		} else if r != '\r' {
			shown.WriteString(string(text(string(r))))
		}
	}
	c := s.console
	c.mutex.Lock()
	defer c.mutex.Unlock()
	out := c.stdout
	if c.JSON {
		out = c.stderr.out
	}
	_, err := io.WriteString(out, shown.String())
	return len(data), err
}
