package store

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A file that has lost its name can be reached through no second descriptor, as a
// locked one on CIFS cannot.
func TestTheHolderIsWrittenThroughTheLockedDescriptor(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, lockName)
	must(t, os.WriteFile(path, []byte(strings.Repeat("an earlier holder\n", 20)), 0o666))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	must(t, os.Remove(path))
	must(t, claim(file, dir))
	text, err := io.ReadAll(io.NewSectionReader(file, 0, 1000))
	if holder := string(text); err != nil || !strings.HasPrefix(holder, fmt.Sprint("process ", os.Getpid())) || strings.Contains(holder, "earlier") {
		t.Errorf("the file holds %q, %v", holder, err)
	}
}
