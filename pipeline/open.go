package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Open reopens a results folder. A workflow file, or its folder, stands for
// results/ beside it. If the inputs are at hand and have changed, the field
// OutOfDate says how, and the summary's verdict is fail.
func Open(path string) (*Results, error) {
	f, _, err := open(path)
	return f, err
}

func open(path string) (*Results, *store.Folder, error) {
	folder, err := findFolder(path)
	if err != nil {
		return nil, nil, err
	}
	f, err := load(folder, path, nil)
	return f, folder, err
}

// load reads the results that were found at path, on which those in the later folders rest.
func load(folder *store.Folder, path string, later []string) (*Results, error) {
	f, err := results.Load(folder)
	if err != nil {
		return nil, err
	}
	file := f.Workflow.File()
	if isFile(path) { // it may have been renamed
		file = path
	}
	cache.Rekey(folder, newPlan(f.Workflow, folder, Options{}).steps())
	f.OutOfDate = outOfDate(folder, f.Workflow, file, later)
	return f, nil
}

// noResults is the fault of a path that holds none.
type noResults struct{ error }

func (e noResults) Unwrap() error { return e.error }

// findFolder opens the results folder at path, or that of the workflow there.
func findFolder(path string) (folder *store.Folder, err error) {
	dir := path
	if isFile(path) {
		dir = filepath.Dir(path)
	}
	if folder, err = store.Open(dir); errors.Is(err, fs.ErrNotExist) {
		folder, err = store.Open(filepath.Join(dir, defaultFolder))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, noResults{fault.At(path, 0, "there are no results here").WithFix("Run `emucal run` first, or give the folder that it wrote.")}
	case err != nil:
		return nil, results.AdviseRebuild(err)
	}
	if made := folder.Path(folder.Manifest.Latest.Workflow); dir != path && filepath.Clean(dir) != filepath.Clean(folder.Dir) && otherFile(made, path) {
		return nil, fault.At(path, 0, "%s holds the results of %s, not of this workflow", folder.Dir, made).
			WithFix("Give each workflow a folder of its own with `emucal run --out FOLDER`, and name that folder here.")
	}
	return folder, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// otherFile reports whether both files exist and are not the same one.
func otherFile(a, b string) bool { return isFile(a) && isFile(b) && !store.SameFile(a, b) }

// outOfDate says which inputs have changed since the workflow made the folder's
// current steps, given where its file now is. A file that is not there is no
// change, since results may be copied away from their inputs.
func outOfDate(folder *store.Folder, made *workflow.Workflow, file string, later []string) string {
	now, err := reread(made, file)
	var l *links
	if err == nil {
		if l = newLinks(now, folder, later); now != made {
			now, err = now.Linked(l.workflowOf)
		}
	}
	if err != nil {
		return "the workflow has been edited, and cannot be read (" + firstLine(err) + ")"
	}
	p := newPlan(now, folder, Options{})
	p.links = l
	steps := p.steps()
	edited, err := cache.Edited(folder, steps)
	if !slices.EqualFunc(steps, newPlan(made, folder, Options{}).steps(), func(a, b cache.Step) bool { return a.Name == b.Name }) {
		edited = append(edited, "the workflow's sections")
	}
	for _, s := range p.sources() {
		if i := slices.IndexFunc(edited, func(name string) bool { return name == simulatorInput || name == cache.NameOf(simulatorInput, s.Name) }); i >= 0 && s.Simulator != nil {
			if id, _ := s.identity(); id.Changed != nil { // Edited has the error
				edited[i] += " (" + fault.List(id.Changed) + ")"
			}
		}
	}
	switch {
	case edited != nil:
		return fmt.Sprintf("%s changed after they were made", fault.List(edited))
	case err != nil && inputsAtHand(now):
		return "an input can no longer be read as it was (" + firstLine(err) + ")"
	}
	return ""
}

// reread returns the workflow that is now in the file, or made if it is not at hand or says the same.
func reread(made *workflow.Workflow, file string) (*workflow.Workflow, error) {
	text, err := os.ReadFile(file)
	table := made.Parameters.Table
	if err != nil || bytes.Equal(text, made.Text()) && (table == "" || !isFile(made.Path(table))) {
		return made, nil
	}
	return workflow.Load(file)
}

func inputsAtHand(w *workflow.Workflow) bool {
	paths, err := w.Inputs().Resolve(w.Dir())
	return err == nil && isFile(w.File()) && !slices.ContainsFunc(paths, func(path string) bool { return !isFile(path) })
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
