package workflows

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/emucal/emucal/internal/glob"
	"github.com/emucal/emucal/internal/table"
)

//go:embed jetscape.yaml.tmpl
var jetscapeTemplate string

// FromFolder writes dir/emucal.yaml for a folder of JETSCAPE tables, which stay
// where they are. It returns what the user should check in that file.
func FromFolder(folder, dir string) (notes []string, err error) {
	found, err := table.ScanFolder(folder)
	if err != nil {
		return nil, err
	}
	functions := template.FuncMap{
		"text":        yamlText,
		"path":        func(path string) string { return yamlText(seenFrom(dir, path)) },
		"correlation": func(source string) string { return correlation(source, found.Systems) },
	}
	var workflow bytes.Buffer
	if err := template.Must(template.New("").Funcs(functions).Parse(jetscapeTemplate)).Execute(&workflow, found); err != nil {
		return nil, err
	}
	if _, err := create(dir, map[string][]byte{"emucal.yaml": workflow.Bytes()}); err != nil {
		return nil, err
	}
	return notesOn(found), nil
}

func notesOn(found *table.Folder) []string {
	var notes []string
	if len(found.Questions) > 0 {
		notes = append(notes, "The files do not say which data, bins or runs some Prediction tables belong to. Complete runs.pairs before you run the workflow.")
	}
	if slices.ContainsFunc(found.Parameters, func(r table.Range) bool { return r.Line == 0 }) {
		notes = append(notes, "The design states no ranges, so they are the extent of its points. They are also the prior: check them.")
	}
	if len(found.Measurements.Systematics) > 0 {
		notes = append(notes, "The tables do not say how their systematic errors are correlated. The workflow follows JETSCAPE's q̂ analysis: check that against the experiments' papers.")
	}
	if len(found.Covariances) > 0 {
		notes = append(notes, "The Covariance tables are listed in a comment, and not used.")
	}
	if len(found.Unpaired) > 0 {
		notes = append(notes, fmt.Sprintf("%d tables lack their Data or Prediction and are left out; a comment lists them.", len(found.Unpaired)))
	}
	return notes
}

// correlation follows JETSCAPE's analysis of q̂ (arXiv:2102.11337).
func correlation(source string, systems [][]string) string {
	if strings.Contains(strings.ToLower(source), "uncor") {
		return "none"
	}
	switch strings.ToLower(source) {
	case "taa":
		return "{correlation: full, across: none}"
	case "lumi":
		var patterns []string
		for _, groups := range systems {
			if pattern := commonPattern(groups); len(groups) > 1 && countMatches(pattern, slices.Concat(systems...)) == len(groups) {
				patterns = append(patterns, yamlText(pattern))
			}
		}
		if len(patterns) == 0 {
			return "{correlation: full, across: none}"
		}
		return "{correlation: full, across: [" + strings.Join(patterns, ", ") + "]}"
	}
	return "{length: 0.2}"
}

// commonPattern returns a pattern for the longest run of words that all the names
// share. Words end at "_".
func commonPattern(names []string) string {
	words, best := strings.SplitAfter(names[0], "_"), ""
	for from := range words {
		for to := from + 1; to <= len(words); to++ {
			pattern := strings.Join(words[from:to], "") + "*"
			if from > 0 {
				pattern = "*_" + pattern
			}
			if len(pattern) > len(best) && countMatches(pattern, names) == len(names) {
				best = pattern
			}
		}
	}
	return best
}

func countMatches(pattern string, names []string) int {
	return len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !glob.Match(pattern, name) }))
}

// yamlText quotes text as JSON does, which YAML reads back unchanged.
func yamlText(text string) string {
	quoted, _ := json.Marshal(text) // a string always has a JSON form
	return string(quoted)
}

// seenFrom gives a path relative to dir if the two would likely be moved
// together, and an absolute one otherwise.
func seenFrom(dir, path string) string {
	path, _ = filepath.Abs(path) // it has just been read, so the working folder exists
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir {
		return path
	}
	if relative, err := filepath.Rel(dir, path); err == nil && !strings.HasPrefix(relative, "../../") {
		return relative
	}
	return path
}
