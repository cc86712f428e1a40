package workflow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/yamltree"
)

// FileName is the workflow file that a folder is taken to mean.
const FileName = "emucal.yaml"

// The limits of a workflow file admit formulas for 10,000 observables.
const (
	maxBytes = 1 << 20
	maxNodes = 50_000
)

// source is where a workflow came from.
type source struct {
	path    string
	text    []byte
	root    *node
	systems []*System
	region  Region

	// These are set by [Workflow.Linked].
	unlinked, earlier *Workflow
	lenders           map[string]*System // by the borrower's name
}

// File returns the path of the workflow file.
func (s *source) File() string { return s.path }

// Text returns the workflow file's text.
func (s *source) Text() []byte { return s.text }

// Dir returns the folder to which the workflow's paths are relative.
func (s *source) Dir() string { return filepath.Dir(s.path) }

// Path turns a path from the workflow file into one that can be opened.
func (s *source) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir(), name)
}

// Locate gives the file and line to a mistake in a setting, and returns err.
func (s *source) Locate(err error) error {
	if in, ok := errors.AsType[*fault.Input](err); ok && in.File == "" {
		in.File = s.path
		if in.Line == 0 && s.root != nil {
			in.Line = s.root.LineOf(in.Key)
		}
	}
	return err
}

// Load reads and checks the workflow file at path, or the one in that folder.
func Load(path string) (*Workflow, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.At(path, 0, "there is no such workflow file").WithFix("`emucal init DIR` writes one to start from.")
	} else if err != nil {
		return nil, fault.At(path, 0, "cannot be read: %v", errors.Unwrap(err))
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxBytes+1))
	if err != nil {
		return nil, fault.At(path, 0, "cannot be read: %v", err)
	}
	return Parse(text, path, "")
}

// Parse is [Load] for the text of a file at path. If ranges is not empty, that
// table is read in place of the table of parameters that the text may name.
func Parse(text []byte, path, ranges string) (*Workflow, error) {
	w := &Workflow{Seed: 1, source: source{path: path, text: text}}
	if err := w.read(ranges); err != nil {
		return nil, w.Locate(err)
	}
	return w, nil
}

func (w *Workflow) read(ranges string) error {
	if len(w.text) > maxBytes {
		return fault.At("", 0, "the file is larger than %d MiB, so it is not a workflow", maxBytes>>20)
	}
	text := strings.ReplaceAll(string(w.text), "\r\n", "\n")
	root, err := parseTree(text)
	if err != nil {
		return err
	}
	if w.root = (&node{Node: root}); root.Kind == yamltree.Null {
		return fault.At("", 0, "the file is empty").WithFix("`emucal init DIR` writes a workflow to start from.")
	}
	if err := decode(w.root, reflect.ValueOf(w).Elem(), ""); err != nil {
		return err
	}
	if w.Parameters.Table != "" {
		if ranges == "" {
			ranges = w.Path(w.Parameters.Table)
		}
		if w.Parameters.List, err = readParameters(ranges); err != nil {
			return err
		}
	}
	if w.Parameters.Declared = w.Parameters.List; len(w.Links()) > 0 {
		return nil // the rest needs those results
	}
	return w.check()
}

func readParameters(path string) ([]calibrate.Parameter, error) {
	ranges, err := table.ReadRanges(path)
	parameters := make([]calibrate.Parameter, len(ranges))
	for i, r := range ranges {
		parameters[i] = calibrate.Uniform(r.Name, r.Low, r.High)
		if parameters[i].Label, parameters[i].Control = r.Label, r.Control; r.Log {
			parameters[i].Scale = "log"
		}
	}
	return parameters, err
}
