package store

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteFile replaces the file at path, all at once or not at all: temporary
// file, sync, rename, sync of the directory.
func WriteFile(path string, data []byte) error {
	_, err := writeFile(path, 0o666, func(w io.Writer) error { _, err := w.Write(data); return err })
	return err
}

func writeFile(path string, mode fs.FileMode, write func(io.Writer) error) (_ Artifact, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("writing %s: %w", path, err)
		}
	}()
	dir := filepath.Dir(path)
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(mode))
	if err != nil {
		return Artifact{}, err
	}
	defer pending.Cleanup()

	hash := sha256.New()
	counted := &positioned{Writer: io.MultiWriter(pending, hash)}
	buffered := bufio.NewWriterSize(counted, 1<<16)
	if err := write(buffered); err != nil {
		return Artifact{}, err
	}
	if err := buffered.Flush(); err != nil {
		return Artifact{}, err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return Artifact{}, err
	}
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // some cluster file systems cannot sync a directory
		_ = folder.Close()
	}
	return Artifact{SHA256: hex.EncodeToString(hash.Sum(nil)), Bytes: counted.position, Format: Format}, nil
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, err := os.Stat(b)
	return errFirst == nil && err == nil && os.SameFile(first, second)
}
