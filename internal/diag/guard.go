package diag

import (
	"runtime/debug"
	"strings"
)

// Guard turns a panic into an error with exit code 4.
func Guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			bug := Errorf(Bug, "ireego has a bug: %v", value)
			bug.Notes = strings.Split(strings.ReplaceAll(strings.TrimSpace(string(debug.Stack())), "\t", "  "), "\n")
			err = bug.Hintf("please report it, with these lines, the command and the output of `ireego version`")
		}
	}()
	return f()
}
