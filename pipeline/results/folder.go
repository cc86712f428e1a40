// Package results reads a results folder. Open one with pipeline.Open.
//
// Each artifact has one codec, which the step that makes it writes with and
// everything else reads with. docs/artifacts.md describes the files.
package results

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Folder is a results folder. It needs none of the workflow's input files. It is not safe for concurrent use.
type Folder struct {
	// Workflow is the one that was last run, whatever has been edited since.
	Workflow *workflow.Workflow
	// OutOfDate says which inputs have changed since, and is empty if none has or none is at hand.
	OutOfDate string

	store  *store.Folder
	linked map[workflow.Link]*Folder
	// These cost a factorisation each, so they are built once.
	errorModels map[*workflow.System]*calibrate.Data
	terms       map[*emulator.Model]*calibrate.Term
	// regridded holds each stored emulator with its runs' error of interpolation.
	regridded map[*emulator.Model]*emulator.Model
}

// New returns the results that w's current steps have made in a folder.
func New(w *workflow.Workflow, f *store.Folder) *Folder {
	return &Folder{
		Workflow: w, store: f, linked: map[workflow.Link]*Folder{}, regridded: map[*emulator.Model]*emulator.Model{},
		errorModels: map[*workflow.System]*calibrate.Data{}, terms: map[*emulator.Model]*calibrate.Term{},
	}
}

// Load is [New] for the workflow that the folder holds.
func Load(f *store.Folder) (*Folder, error) {
	text, err := store.Load(f, WorkflowFile)
	if err == nil {
		err = f.Check(ParametersFile.Name)
	}
	if err != nil {
		return nil, AdviseRebuild(err)
	}
	w, err := workflow.Parse(text, f.Path(f.Manifest.Latest.Workflow), f.Path(ParametersFile.Name))
	loaded := New(w, f)
	if err == nil {
		loaded.Workflow, err = w.Linked(loaded.linkedWorkflow)
	}
	return loaded, err
}

// AdviseRebuild adds the remedy to an error about a damaged file.
func AdviseRebuild(err error) error {
	if errors.Is(err, store.ErrDamaged) {
		return fmt.Errorf("%w\n  `emucal run` rebuilds it, and repeats no finished simulator run", err)
	}
	return err
}

// Dir returns the path of the folder.
func (f *Folder) Dir() string { return f.store.Dir }

// ReportPath returns the path of the report, and whether there is one of these results.
func (f *Folder) ReportPath() (string, bool) {
	return filepath.Join(f.Dir(), ReportFile.Name), f.Has(ReportFile.Name)
}

// System returns the system of that name, or the only one if name is empty.
func (f *Folder) System(name string) (*workflow.System, error) {
	systems := f.Workflow.AllSystems()
	names := lists.Map(systems, func(s *workflow.System) string { return s.Name })
	switch i := slices.Index(names, name); {
	case i >= 0 || name == "" && len(systems) == 1:
		return systems[max(i, 0)], nil
	case names[0] == "":
		return nil, fault.At(f.Dir(), 0, "the workflow has no `systems:`")
	}
	return nil, fault.At(f.Dir(), 0, "choose one of the systems %s", strings.Join(names, ", ")).WithFix("Add --system NAME.")
}

// Has reports whether the file belongs to these results, and is not left from earlier ones.
func (f *Folder) Has(name string) bool { return f.store.Has(name) || f.analysed(name) }

// Checksum is the SHA-256 of a file.
type Checksum struct{ Name, SHA256 string }

// Checksums lists the files from which the report is made, in order of name.
func (f *Folder) Checksums() (files []Checksum) {
	for _, name := range f.store.Artifacts() {
		if artifact, _ := f.store.Artifact(name); f.Has(name) && name != ReportFile.Name && name != ColumnsFile.Name {
			files = append(files, Checksum{name, artifact.SHA256})
		}
	}
	return files
}

// Read returns the contents of an artifact.
func Read[T any](f *Folder, c store.Codec[T]) (v T, err error) {
	if !f.Has(c.Name) {
		return v, fault.At(f.Dir(), 0, "the latest run did not get as far as %s, so any earlier result is out of date", c.Name).
			WithFix("`emucal run` without --until finishes it.")
	}
	v, err = store.Load(f.store, c)
	return v, AdviseRebuild(err)
}

// Optional is [Read] for an artifact that need not exist, in whose place it returns the zero value.
func Optional[T any](f *Folder, c store.Codec[T]) (v T, err error) {
	if !f.Has(c.Name) {
		return v, nil
	}
	return Read(f, c)
}

// Table returns an Arrow file as it is stored.
func (f *Folder) Table(name string) (store.Table, error) {
	return Read(f, store.Codec[store.Table]{Name: name, Decode: store.Decode})
}

// headerKey is the key of an Arrow file's metadata under which JSON holds what is not a column.
const headerKey = "emucal.header"

func withHeader(t store.Table, header any) store.Table {
	t.Meta = map[string]string{headerKey: string(store.Marshal(header))}
	return t
}

func headerOf[T any](t store.Table) (header T, err error) {
	err = store.Unmarshal([]byte(t.Meta[headerKey]), &header)
	return header, err
}

// rowsCodec stores structs as the rows of a table, as [store.FromRows] does.
func rowsCodec[T any](file, nameColumn string) store.Codec[[]T] {
	return store.TableCodec(file,
		func(rows []T) store.Table { return store.FromRows(rows, nameColumn) },
		func(t store.Table) ([]T, error) { return store.ToRows[T](t, nameColumn), nil })
}
