package pipeline

import (
	"errors"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// links opens the other results on which a workflow rests, each at most once.
type links struct {
	workflow *workflow.Workflow
	folder   *store.Folder
	// later are the folders that rest on this one and are being opened.
	later  []string
	opened map[workflow.Link]*Results
}

func newLinks(w *workflow.Workflow, folder *store.Folder, later []string) *links {
	return &links{w, folder, later, map[workflow.Link]*Results{}}
}

// linkFault reports a mistake in a link's setting.
func linkFault(link workflow.Link, format string, args ...any) *fault.Input {
	return fault.Setting(link.Section+".from", format, args...)
}

// open returns the results that a link names or, if they have gone, the folder's copy of them.
func (l *links) open(link workflow.Link) (_ *Results, err error) {
	if f := l.opened[link]; f != nil {
		return f, nil
	}
	path, later := l.workflow.Path(link.From), append(slices.Clip(l.later), l.folder.Dir)
	folder, err := findFolder(path)
	_, gone := errors.AsType[noResults](err)
	var f *Results
	switch {
	case err == nil && slices.ContainsFunc(later, func(dir string) bool { return store.SameFile(dir, folder.Dir) }):
		return nil, linkFault(link, "%s would rest on its own results", folder.Dir).WithFix("Give each analysis a results folder of its own, with --out.")
	case err == nil:
		f, err = load(folder, path, later)
	case !gone:
	case l.folder.Manifest.Steps[results.CopyOf(link)].Inputs[link.Section+".from"] == cache.Digest(link.From):
		f, err = results.New(l.workflow, l.folder).Linked(link)
	default:
		return nil, linkFault(link, "there are no results at %s", path).WithFix("Give the folder that `emucal run` wrote. Paths are relative to the workflow file.")
	}
	if err == nil {
		l.opened[link] = f
	}
	return f, err
}

// workflowOf returns the workflow of the results that a link names.
func (l *links) workflowOf(link workflow.Link) (*workflow.Workflow, error) {
	f, err := l.open(link)
	if err != nil {
		return nil, err
	}
	return f.Workflow, nil
}

// finished is workflowOf, and refuses results that cannot be built on.
func (l *links) finished(link workflow.Link) (*workflow.Workflow, error) {
	f, err := l.open(link)
	switch {
	case err != nil:
		return nil, err
	case f.OutOfDate != "":
		return nil, linkFault(link, "the results in %s are out of date: %s", f.Dir(), f.OutOfDate).WithFix("Run that analysis again first.")
	case link.Section == "prior" && !f.Has(results.ChecksFile.Name),
		slices.ContainsFunc(f.Workflow.AllSystems(), func(s *workflow.System) bool { return !s.Emulator.None && !f.Has(results.ScoresFile.Of(s.Name).Name) }):
		return nil, linkFault(link, "the analysis in %s is unfinished", f.Dir()).WithFix("Run it to its end first.")
	}
	return f.Workflow, nil
}

// digest identifies what a link takes from the other results.
func (l *links) digest(link workflow.Link, lender *workflow.System) (string, error) {
	f, err := l.open(link)
	if err != nil {
		return "", err
	}
	if lender != nil {
		return cache.Digest([]any{f.EmulatorFiles(lender), f.OutOfDate}), nil
	}
	return cache.Digest([]any{f.Basis().Key(), f.OutOfDate}), nil
}
