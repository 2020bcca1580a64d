package report

import (
	"encoding/json"
	"io"

	"github.com/ireego/ireego/internal/diag"
)

// DocumentVersion is the version of the --json document.
const DocumentVersion = 1

// ending is how a command or one of its jobs ended.
type ending struct {
	ExitCode int        `json:"exit_code"`
	Error    *jsonError `json:"error,omitempty"`
}

type jsonError struct {
	Message string   `json:"message"`
	Notes   []string `json:"notes,omitempty"`
	Hint    string   `json:"hint,omitempty"`
}

func endingOf(err error) ending {
	if err == nil {
		return ending{}
	}
	d := diag.From(err)
	return ending{int(d.Kind), &jsonError{d.Message, d.Notes, d.Hint}}
}

func writeDocument(w io.Writer, command string, result Result, warnings []string, failure error) error {
	document, err := merged(result, endingOf(failure), struct {
		Version  int      `json:"version"`
		Command  string   `json:"command"`
		Warnings []string `json:"warnings,omitempty"`
	}{DocumentVersion, command, warnings})
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// merged joins values that marshal as objects or as null into one object. Of two equal keys, the later wins.
func merged(parts ...any) (map[string]json.RawMessage, error) {
	object := map[string]json.RawMessage{}
	for _, part := range parts {
		data, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		if string(data) == "null" {
			continue
		}
		if err := json.Unmarshal(data, &object); err != nil {
			return nil, err
		}
	}
	return object, nil
}
