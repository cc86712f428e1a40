package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, path string, values ...string) []byte {
	t.Helper()
	w, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range values {
		if err := w.Append(value); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	raw, _ := os.ReadFile(path)
	return raw
}

func entries(t *testing.T, raw []byte) (values []string) {
	t.Helper()
	if _, err := scan(bytes.NewReader(raw), decoder(func(v string) { values = append(values, v) })); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestNoChangeOfOneByteLosesOrAltersAnEntry(t *testing.T) {
	want := []string{"first", "second\nline", "third"}
	raw := write(t, filepath.Join(t.TempDir(), "j"), want...)
	for i := range raw {
		for _, b := range []byte{raw[i] ^ 1, raw[i] ^ 0xff, '\n', ' ', 0} {
			damaged := slices.Clone(raw)
			damaged[i] = b
			if got := entries(t, damaged); !slices.Equal(got, want) {
				t.Fatalf("with byte %d as %q, read %q", i, b, got)
			}
		}
	}
}

func TestATornWriteLosesOnlyItself(t *testing.T) {
	dir := t.TempDir()
	first, torn, next := write(t, dir+"/1", "first"), write(t, dir+"/2", "torn"), write(t, dir+"/3", "next")
	for cut := range torn {
		got := entries(t, slices.Concat(first, torn[:cut], next))
		if got = slices.DeleteFunc(got, func(v string) bool { return v == "torn" }); !slices.Equal(got, []string{"first", "next"}) {
			t.Fatalf("cut at %d, read %q", cut, got)
		}
	}
}

func TestUnknownFormatIsRefused(t *testing.T) {
	body := []byte(`2 "later"`)
	_, err := scan(strings.NewReader(fmt.Sprintf("%s %s\n", checksum(body), body)), decoder(func(string) {}))
	if err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestSaveAndLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "value")
	if got, err := Load[int](path); got != nil || err != nil {
		t.Errorf("a missing file gave %v, %v", got, err)
	}
	if err := Save(path, 7); err != nil {
		t.Fatal(err)
	}
	if got, err := Load[int](path); err != nil || *got != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}
