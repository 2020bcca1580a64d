package glue

import (
	"regexp"
	"strings"
)

var notIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)

// Identifier makes users' text part of a C name. It may come out empty, or start with a digit.
func Identifier(text string) string {
	return strings.Trim(notIdentifier.ReplaceAllString(text, "_"), "_")
}

// A star could end a comment, a backslash or a trigraph could continue one, and anything but ASCII upsets some compiler.
var notComment = regexp.MustCompile(`[^ -~]|[*\\?]`)

// comment makes users' text safe inside /* and */. Converters join the names of fused layers into very long ones.
func comment(text string) string {
	const limit = 80
	text = notComment.ReplaceAllString(text, "_")
	if len(text) > limit {
		return text[:limit-3] + "..."
	}
	return text
}
