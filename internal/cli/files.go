package cli

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/ireego/ireego/internal/diag"
)

// writeFile writes a file that the user asked for, whole or not at all, and makes its folder if need be.
func writeFile(path string, data []byte) error {
	if err := replaceFile(path, data); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // its path is that of a temporary file
		}
		return diag.Errorf(diag.Input, "cannot write %s: %w", path, err).Hintf("name a file in a folder that you can write")
	}
	return nil
}

func replaceFile(path string, data []byte) error {
	// Renaming would replace a link, a pipe or a device itself, rather than write to it.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644)
	}
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// claim stops one job from overwriting what another job of the same command writes.
func (j *job) claim(path string, data []byte) error {
	type claim struct {
		by     *job
		digest [sha256.Size]byte
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	ours := claim{j, sha256.Sum256(data)}
	if stored, _ := j.claims.LoadOrStore(absolute, ours); stored.(claim).digest != ours.digest {
		other := stored.(claim).by
		return diag.Errorf(diag.Input, "%s is also written for %s on %s", path, other.model, other.target).
			Hintf("give each its own name or folder")
	}
	return nil
}
