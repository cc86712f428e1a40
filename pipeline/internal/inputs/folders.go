package inputs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

// folders are the runs of a set that lie in folders of their own.
type folders struct {
	*simulator.FolderReader
	// names are their paths as the workflow would give them.
	names []string
}

func (f *Files) folders(set RunTables) (folders, error) {
	dir := f.system.Workflow().Dir()
	reader, err := set.Folders.Open(set.Section+".folders", dir)
	if err != nil {
		return folders{}, f.system.Locate(err)
	}
	return folders{reader, lists.Map(reader.Paths, func(path string) string {
		if name, err := filepath.Rel(dir, path); err == nil {
			return name
		}
		return path
	})}, nil
}

// DigestFolders returns a hash of the names of a set's folders and of the files that are read in them.
func (f *Files) DigestFolders(set RunTables) (string, error) {
	key := set.Section + ".folders"
	if f.digests[key] == "" {
		all, err := f.folders(set)
		if err != nil {
			return "", err
		}
		sums := slices.Clone(all.names)
		parallel.Each(len(sums), func(i int) {
			for _, file := range all.Files() {
				sum, _ := store.HashFile(filepath.Join(all.Paths[i], file)) // a missing file is a state like any other
				sums[i] += "\x00" + sum
			}
		})
		f.digests[key] = store.Hash([]byte(strings.Join(sums, "\n")))
	}
	return f.digests[key], nil
}

// design reads the parameters of the runs that are not excluded, and lists the
// folders of its rows. A run whose parameters cannot be read has no row.
func (all folders) design(set RunTables, parameters []string) (design *table.Matrix, rows []int, failures []string, err error) {
	included, err := table.Included(len(all.Paths), set.Exclude)
	if err != nil {
		return nil, nil, nil, err
	}
	points, errs := make([][]float64, len(included)), make([]error, len(included))
	parallel.Each(len(included), func(k int) { points[k], errs[k] = all.Point(included[k], parameters) })
	for k, i := range included {
		if errs[k] != nil {
			failures = append(failures, fmt.Sprintf("%s: %v", all.names[i], errs[k]))
		} else {
			rows = append(rows, i)
		}
	}
	if rows == nil {
		return nil, nil, nil, fault.Setting(set.Section+".folders.parameters", "no run's parameters can be read; %s", failures[0]).
			WithFix("If the file has no lines `name = value`, give `patterns` for it.")
	}
	values := mat.NewDense(len(rows), len(parameters), slices.Concat(points...))
	return &table.Matrix{File: set.Folders.Pattern, Names: parameters, Values: values, Lines: make([]int, len(rows))}, rows, failures, nil
}

// readFolders is [table.ReadRuns] for folders.
func (f *Files) readFolders(set RunTables, parameters, observables []string, atNeeded bool) (*table.Runs, error) {
	all, err := f.folders(set)
	if err != nil {
		return nil, err
	}
	design, rows, failures, err := all.design(set, parameters)
	if err != nil {
		return nil, err
	}
	outputs, errs := make([]simulator.Output, len(rows)), make([]error, len(rows))
	parallel.Each(len(rows), func(k int) { outputs[k], errs[k] = all.Output(rows[k]) })
	key, config := set.Section+".folders", simulator.Config{Outputs: set.Folders.Outputs, ByIndex: set.Folders.ByIndex}
	made, err := campaign.Collect(outputs, errs, observables, atNeeded, config.RowCheck(key, observables))
	if err != nil {
		return nil, err
	}
	for _, failure := range made.Failures {
		failures = append(failures, fmt.Sprintf("%s: %s", all.names[rows[failure.Point]], failure.Reason))
	}
	if len(made.Failures) == len(rows) {
		return nil, fault.Setting(key+".outputs", "every run failed; %s", failures[len(failures)-len(rows)])
	}
	return &table.Runs{
		Design: design, Observables: made.Observables, Outputs: made.Values, Errors: made.Errors,
		Interpolation: made.Interpolation, Failures: failures,
	}, nil
}
