package publish

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
)

// Shown is the page of a folder's results, with the figures and exports that
// commands have saved in it. A run withdraws them before it replaces any result,
// and restores those that turn out to be true still.
type Shown struct {
	folder *store.Folder
	// subject identifies what the figures show.
	subject string

	entry   store.Entry // of the page
	page    []byte
	figures map[string][]byte // by path
}

// Note looks at a folder before a run. Its results f may be nil.
func Note(folder *store.Folder, f *results.Folder) *Shown {
	s := &Shown{folder: folder}
	if f != nil {
		s.subject = subject(f)
	}
	return s
}

// subject leaves out the workflow's text, but for the parts that figures show.
func subject(f *results.Folder) string {
	files := slices.DeleteFunc(f.Checksums(), func(c results.Checksum) bool { return c.Name == results.WorkflowFile.Name })
	return cache.Digest([]any{files, f.Workflow.Title, f.Workflow.Derived, f.Workflow.Figures, f.OutOfDate})
}

// Withdraw removes the files from the folder, and keeps them in memory.
func (s *Shown) Withdraw() (err error) {
	if s.figures, err = removeFigures(s.folder.Dir, ""); err != nil {
		return err
	}
	s.entry = s.folder.Manifest.Steps[ReportStep]
	s.page, _ = store.Load(s.folder, results.ReportFile) // without it, the page is made anew
	if err := os.Remove(s.folder.Path(results.ReportFile.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	delete(s.folder.Manifest.Steps, ReportStep)
	return nil
}

// Restore puts back the files that show the results f. It returns what has changed since the page was made.
func (s *Shown) Restore(f *results.Folder) (changes []string, err error) {
	if subject(f) == s.subject {
		for path, content := range s.figures {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), store.WriteFile(path, content))
		}
	}
	if s.figures = nil; s.page == nil {
		return nil, err
	}
	inputs, _, _ := cache.Miss(s.folder, Report(f)) // its key cannot fail
	if changes = inputs.Changes(s.entry.Inputs); changes == nil {
		s.folder.Manifest.Steps[ReportStep] = s.entry
		err = errors.Join(err, store.WriteFile(s.folder.Path(results.ReportFile.Name), s.page))
	}
	return changes, err
}

// savedBy holds, for each folder that a command saves into, the names of that command's files.
var savedBy = map[string]*regexp.Regexp{
	results.FiguresFolder: report.FileNames, results.ComparisonFolder: report.FileNames,
	results.GetDistFolder: regexp.MustCompile(`^chains(_\d+\.txt|\.paramnames|\.ranges)$`),
}

// removeFigures removes the saved files whose names start with prefix, and returns
// their contents by path. It leaves whatever else the user has put beside them.
func removeFigures(dir, prefix string) (removed map[string][]byte, err error) {
	removed = map[string][]byte{}
	for folder, names := range savedBy {
		folder = filepath.Join(dir, folder)
		entries, _ := os.ReadDir(folder) // it is there only once a command has made it
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); names.MatchString(entry.Name()) && strings.HasPrefix(entry.Name(), prefix) {
				if removed[path], err = os.ReadFile(path); err != nil {
					return nil, err
				}
				if err := os.Remove(path); err != nil {
					return nil, err
				}
			}
		}
		if len(entries) > 0 {
			_ = os.Remove(folder) // if that has left it empty
		}
	}
	return removed, nil
}
