package workflows

import (
	"embed"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// Starter is the smallest example: a formula that calibrates in a second.
const Starter = "starter"

// The patterns leave out the results of an example that was run in place.
//
//go:embed */*.yaml */*.csv */*.cir */*.py */*.md
var examples embed.FS

// Names lists the examples.
func Names() []string {
	var names []string
	folders, _ := examples.ReadDir(".") // the root always exists
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	return names
}

// Write copies an example into dir, which is made if need be, and returns the
// names of its files. It writes nothing if dir already has one of them.
func Write(name, dir string) ([]string, error) {
	if !slices.Contains(Names(), name) {
		return nil, &fault.Input{Cause: "there is no example named " + name, Fix: "The examples are " + strings.Join(Names(), ", ") + "."}
	}
	entries, err := fs.ReadDir(examples, name)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		if files[entry.Name()], err = examples.ReadFile(path.Join(name, entry.Name())); err != nil {
			return nil, err
		}
	}
	return create(dir, files)
}

func create(dir string, files map[string][]byte) ([]string, error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fault.At(filepath.Join(dir, name), 0, "this file already exists").WithFix("Choose another folder.")
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o666); err != nil {
			return nil, err
		}
	}
	return names, nil
}
