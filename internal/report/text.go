package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/dustin/go-humanize"

	"github.com/ireego/ireego/internal/target"
)

// Text is ready for the terminal. Any other value is escaped on its way there, since it may come from a user's file.
type Text string

// Textf formats as fmt.Sprintf does, escaping the arguments that are not Text.
func Textf(format string, args ...any) Text {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = arg
		switch arg.(type) {
		case string, error, fmt.Stringer:
			safe[i] = text(arg)
		}
	}
	return Text(fmt.Sprintf(format, safe...))
}

// text spells out the characters that a terminal would obey rather than show.
func text(value any) Text {
	if ready, ok := value.(Text); ok {
		return ready
	}
	var out strings.Builder
	for _, r := range fmt.Sprint(value) {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return Text(out.String())
}

// Only the 16 named colours are used, since the user's theme makes those readable on its own background.
var (
	plain = lipgloss.NewStyle()

	// The styles of a piece of text.
	Bold    = styler(plain.Bold(true))
	Faint   = styler(plain.Faint(true))
	Accent  = styler(plain.Foreground(lipgloss.Cyan))
	Good    = styler(plain.Foreground(lipgloss.Green))
	Caution = styler(plain.Foreground(lipgloss.Yellow).Bold(true))
	Bad     = styler(plain.Foreground(lipgloss.Red).Bold(true))
)

func styler(style lipgloss.Style) func(any) Text {
	return func(value any) Text {
		if shown := text(value); shown != "" {
			return Text(style.Render(string(shown)))
		}
		return ""
	}
}

// Bar draws a share between 0 and 1 in at most width cells.
func Bar(share float64, width int) Text {
	if !(share > 0) {
		return ""
	}
	eighths := int(math.Round(min(share, 1) * float64(width) * 8))
	partial := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	return Accent(strings.Repeat("█", eighths/8) + partial[eighths%8])
}

// Count gives "1,234,567".
func Count[N int | int64 | uint64](n N) string { return humanize.Comma(int64(n)) }

// Bytes gives "512 B", "37.2 KiB" or "1.5 MiB".
func Bytes[N int | int64 | uint64](n N) string { return target.Size(n).String() }
