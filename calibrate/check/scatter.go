package check

import (
	"math"

	"github.com/emucal/emucal/internal/lists"
)

// Scatter sets the variance of single runs at the posterior beside all the others of one measurement.
type Scatter struct {
	Name             string
	Variance, Others float64
}

// Undeclared asks what the data are of, if a simulator's scatter would matter. They have been taken for its mean.
func Undeclared(system string, measurements []Scatter) []Finding {
	var l list
	lists.SortBy(measurements, func(s Scatter) float64 { return -s.Variance / s.Others })
	if worst := measurements[0]; above(worst.Variance/worst.Others, notableScatter) {
		l.add(Warn, "mean-or-one-run",
			"Write `of: one-run` under `data:` if they are one realisation, such as one epidemic, or `of: mean` if they measure the average over many.",
			"The simulator is stochastic: single runs scatter by %.2g times the error of %s. The data were taken for its mean, so if they are one run the intervals are too narrow.",
			math.Sqrt(worst.Variance/worst.Others), worst.Name)
	}
	return l.in(system)
}

// OneRun says what was assumed, if the scatter of data that are one run was learnt from rows that might be averages.
func OneRun(system string, known bool) []Finding {
	var l list
	if !known {
		l.add(Note, "mean-or-one-run", "If the rows are averages, say of how many runs with runs.replicates, or give the single runs as repeated points.",
			"The runs have no replicates, so each row was taken for one run, and the scatter comes from their errors and residuals.")
	}
	return l.in(system)
}
