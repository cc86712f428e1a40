package table

import (
	"slices"
	"strconv"

	"github.com/emucal/emucal/internal/fault"
)

// runIDs label the rows of a table of runs, if its file does.
type runIDs struct {
	values []string
	// named tells ids that were given on purpose from the index of a data frame.
	named bool
	// designPoints marks the ids of JETSCAPE's predictions. They count a design's
	// rows from 0 unless it has ids too, in which case it may list only some.
	designPoints bool
}

// matchRuns returns, for each run of the design, its row among the outputs.
func matchRuns(design, outputs *Matrix) ([]int, error) {
	if outputs.ids.designPoints || design.ids.named && outputs.ids.named {
		return matchByID(design, outputs)
	}
	rows := matchByPosition(len(design.Lines), outputs.blank)
	if rows == nil {
		return nil, differentLengths(design, outputs)
	}
	if design.ids.values == nil || outputs.ids.values == nil {
		return rows, nil
	}
	// A shuffled data frame keeps its index, but so does a sorted one whose
	// outputs were then made in the new order. Only the user knows which this is.
	ids := make([]string, len(rows))
	for run, i := range rows {
		ids[run] = outputs.ids.values[i]
	}
	if !slices.Equal(ids, design.ids.values) && slices.Equal(sorted(ids), sorted(design.ids.values)) {
		return nil, fault.At(outputs.File, 0, "the index column has the labels of %s in another order", design.File).
			WithFix("Name that column `run` in both files to join on it, or remove it to join row by row.")
	}
	return rows, nil
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }

// matchByPosition decides what blank rows mean. If the other rows are one for
// each run, they are decoration. Otherwise each is a failed run, up to the last
// run. It returns nil if neither reading gives the number of runs.
func matchByPosition(runs int, blank []bool) []int {
	var filled []int
	for i, isBlank := range blank {
		if !isBlank {
			filled = append(filled, i)
		}
	}
	if len(filled) == runs {
		return filled
	}
	if len(blank) < runs || slices.Contains(blank[runs:], false) {
		return nil
	}
	rows := make([]int, runs)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func differentLengths(design, outputs *Matrix) error {
	last := len(outputs.Lines) - 1
	for outputs.blank[last] {
		last--
	}
	return fault.At(outputs.File, outputs.Lines[min(last, len(design.Lines))], "there are %d runs here, but %d in %s",
		last+1, len(design.Lines), design.File).
		WithFix("Give each run of the design one row, in the same order; write NaN for a run that failed.")
}

// matchByID leaves absent the runs that have no row among the outputs.
func matchByID(design, outputs *Matrix) ([]int, error) {
	runOf := make(map[string]int, len(design.Lines))
	for run := range design.Lines {
		id := strconv.Itoa(run)
		if design.ids.named {
			id = design.ids.values[run]
		}
		if first, taken := runOf[id]; taken {
			return nil, fault.At(design.File, design.Lines[run], "run %s is already on line %d", quote(id), design.Lines[first])
		}
		runOf[id] = run
	}
	rows := slices.Repeat([]int{absent}, len(design.Lines))
	for i, id := range outputs.ids.values {
		run, known := runOf[id]
		switch {
		case outputs.blank[i], !known && design.ids.named && outputs.ids.designPoints:
		case !known:
			return nil, fault.At(outputs.File, outputs.Lines[i], "run %s is not in %s", quote(id), design.File)
		case rows[run] != absent:
			return nil, fault.At(outputs.File, outputs.Lines[i], "run %s is already on line %d", quote(id), outputs.Lines[rows[run]])
		default:
			rows[run] = i
		}
	}
	if slices.Max(rows) == absent {
		return nil, fault.At(outputs.File, 0, "none of these runs is in %s", design.File)
	}
	return rows, nil
}
