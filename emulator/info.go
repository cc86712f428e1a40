package emulator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/lists"
)

// Info says what an emulator was made from, and what was chosen on the way.
type Info struct {
	// Family names the kind of emulator.
	Family     string `json:"family"`
	Components int    `json:"components"`
	// Explained is each candidate component's share of the weighted variance.
	Explained []float64   `json:"explained"`
	Processes []Component `json:"processes"`
	// DroppedInflation multiplies the covariance of what the components leave out.
	DroppedInflation float64 `json:"dropped_inflation"`
	// Runs counts the runs used. The failed runs and the outliers (WildRuns), counted from 0, are left out.
	Runs       int   `json:"runs"`
	FailedRuns []int `json:"failed_runs"`
	WildRuns   []int `json:"wild_runs"`
	// ThresholdRuns are as odd as outliers, and were kept because they lie as if beyond a threshold.
	ThresholdRuns []int `json:"threshold_runs,omitempty"`
	// Related says what each related simulator did for it.
	Related []Help `json:"related,omitempty"`
	// Choices state the settings in force, and Notes what was odd about the runs.
	Choices []string `json:"choices"`
	Notes   []string `json:"notes"`
}

// Component describes one component's Gaussian process.
type Component struct {
	// Index is its place among the candidates, counted from 0.
	Index  int    `json:"index"`
	Kernel string `json:"kernel"`
	gp.Fitted
	// Inflation multiplies the process's variance, as cross-validation asks.
	Inflation float64 `json:"inflation"`
}

func (i *Info) choose(format string, args ...any) {
	i.Choices = append(slices.Clip(i.Choices), fmt.Sprintf(format, args...))
}

func (i *Info) note(format string, args ...any) {
	i.Notes = append(slices.Clip(i.Notes), fmt.Sprintf(format, args...))
}

// tally returns the one name that all share, or else each name with its count.
func tally(names []string) string {
	distinct := lists.SortedSet(names)
	if len(distinct) == 1 {
		return distinct[0]
	}
	for i, name := range distinct {
		others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
		distinct[i] = fmt.Sprintf("%s (%d)", name, len(names)-len(others))
	}
	return strings.Join(distinct, ", ")
}
