// Package listing keeps track of the files that a simulator may use.
//
// Every file in the workflow's folder is listed, except the kinds that people save
// beside an analysis. Those are listed too once the simulator's text names them.
package listing

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// OnPath, before a program's name, makes the path of a [File] that is looked up.
const OnPath = "$PATH/"

// Role says how sure it is that the simulator uses a file.
type Role int

const (
	// Unnamed files are listed because a program can compute a name. One that
	// appears or disappears is no edit.
	Unnamed Role = iota
	// Named files are spelt by the simulator's text: by name, folder or pattern.
	Named
	// Declared files are given one by one in the simulator's settings.
	Declared
)

// Writer says whether the simulator could be the one that changes a file.
type Writer int

const (
	// User alone edits code, and the files in the settings.
	User Writer = iota
	// Either may change any other file.
	Either
	// Simulator writes the file, by its own text.
	Simulator
)

// File is the state of one file. Empty files are not listed: they are locks and
// flags, and emptying a file counts as removing it.
type File struct {
	// Path is relative to the workflow's folder, if the file is in it.
	Path string
	// Digest is empty if the file was too large to read, and is known by its size
	// and modification time alone.
	Digest string `json:",omitempty"`
	Stamp
	Role   Role   `json:",omitempty"`
	Writer Writer `json:",omitempty"`
	// Optional says that it is no edit if the file appears or disappears, though it is
	// named: by a bare word alone, like "stop", or as one that the simulator made.
	Optional bool `json:",omitempty"`
}

// Essential reports whether it is an edit that the file appears or disappears.
func (f File) Essential() bool {
	return f.Role != Unnamed && !f.Optional && f.Size > 0 && !strings.HasPrefix(f.Path, OnPath)
}

// InFolder reports whether the file is in the workflow's folder.
func (f File) InFolder() bool { return filepath.IsLocal(f.Path) && !strings.HasPrefix(f.Path, OnPath) }

// Stamp is what the file system says of a file, in bytes and nanoseconds. Changed
// is its ctime, which unlike Modified no tool can set back.
type Stamp struct{ Size, Modified, Changed int64 }

// Tick is the step of the clock by which Linux stamps files, at its coarsest.
const Tick = 10 * time.Millisecond

func locate(dir, path string) string {
	if name, ok := strings.CutPrefix(path, OnPath); ok {
		path, _ = exec.LookPath(name) // empty if there is none
		return path
	} else if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// stat returns zero unless there is a plain file with something in it.
func stat(dir, path string) Stamp {
	var s unix.Stat_t
	if unix.Stat(locate(dir, path), &s) != nil || s.Mode&unix.S_IFMT != unix.S_IFREG || s.Size == 0 {
		return Stamp{}
	}
	return Stamp{s.Size, s.Mtim.Nano(), s.Ctim.Nano()}
}

// Hash returns the SHA-256 of a file, or nothing if it cannot be read.
func Hash(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Same reports whether f, a file in dir, has the contents that old had. It reads
// the file only if the stamps leave that open, and keeps the digest.
func (f *File) Same(dir string, old File) bool {
	switch {
	case f.Stamp == old.Stamp:
		f.Digest = cmp.Or(f.Digest, old.Digest)
		return true
	case f.Size != old.Size:
		return false
	case old.Digest == "":
		// Archives and some copies keep whole seconds only.
		return f.Modified == old.Modified || f.Modified == old.Modified-old.Modified%1e9
	case f.Digest == "":
		f.Digest = Hash(locate(dir, f.Path))
	}
	return f.Digest == old.Digest
}

// Fill gives digests to the files that have none, until it has read budget bytes.
// It begins with the surest and the smallest.
func Fill(dir string, files []File, budget int64) {
	var lacking []*File
	for i := range files {
		if files[i].Digest == "" {
			lacking = append(lacking, &files[i])
		}
	}
	slices.SortStableFunc(lacking, func(a, b *File) int { return cmp.Or(cmp.Compare(b.Role, a.Role), cmp.Compare(a.Size, b.Size)) })
	for _, f := range lacking {
		if f.Size <= budget {
			budget -= f.Size
			if digest := Hash(locate(dir, f.Path)); stat(dir, f.Path) == f.Stamp {
				f.Digest = digest
			}
		}
	}
}

// Pairs visits each path of two sorted listings, with nil for the one that lacks it.
func Pairs(old, now []File, visit func(old, now *File)) {
	for len(old) > 0 || len(now) > 0 {
		switch {
		case len(now) == 0 || len(old) > 0 && old[0].Path < now[0].Path:
			visit(&old[0], nil)
			old = old[1:]
		case len(old) == 0 || now[0].Path < old[0].Path:
			visit(nil, &now[0])
			now = now[1:]
		default:
			visit(&old[0], &now[0])
			old, now = old[1:], now[1:]
		}
	}
}

// Find returns the file with that path in a sorted listing, or nil.
func Find(files []File, path string) *File {
	if i, ok := slices.BinarySearchFunc(files, path, func(f File, path string) int { return cmp.Compare(f.Path, path) }); ok {
		return &files[i]
	}
	return nil
}
