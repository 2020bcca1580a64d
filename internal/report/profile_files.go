package report

import (
	"bytes"
	"strings"

	"github.com/ireego/ireego/internal/diag"
)

// profileFormat is a kind of file that --report writes.
type profileFormat struct {
	extension string
	write     func(*bytes.Buffer, Profiles) error
}

var profileFormats = []profileFormat{
	{".md", writeMarkdown},
	{".html", writeHTML},
	{".pb.gz", writePprof},
	{".json", func(out *bytes.Buffer, ps Profiles) error { return writeDocument(out, "profile", ps, nil, ps.Err()) }},
}

func profileFormatOf(path string) (profileFormat, error) {
	var extensions []string
	for _, format := range profileFormats {
		if strings.HasSuffix(strings.ToLower(path), format.extension) {
			return format, nil
		}
		extensions = append(extensions, format.extension)
	}
	return profileFormat{}, diag.Errorf(diag.Input, "cannot tell the format of the report %s", path).
		Hintf("end its name in one of %s", strings.Join(extensions, ", "))
}

// CheckProfileFile fails unless a file's name ends as one of the formats does.
func CheckProfileFile(path string) error {
	_, err := profileFormatOf(path)
	return err
}

// File gives the profiles in the format that a file's name asks for.
func (ps Profiles) File(path string) ([]byte, error) {
	format, err := profileFormatOf(path)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := format.write(&out, ps); err != nil {
		return nil, diag.Errorf(diag.Bug, "cannot make the report %s: %w", path, err)
	}
	return out.Bytes(), nil
}
