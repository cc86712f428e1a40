package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Unmeasured notes a system that has no data beside others that have.
func Unmeasured(system string) Finding {
	l := list{}
	l.add(Note, "no-data", "`emucal predict --posterior` predicts it. To calibrate to it as well, give it a `data` section.",
		"The system %s has no data, so the posterior does not depend on it.", system)
	return l[0]
}

// Prediction is that of one row.
type Prediction struct {
	Name string
	// Pull is that of the row's held-out value, or NaN if it has none.
	Pull float64
	// Defined is the share of the posterior in which the model gives a number for it.
	Defined float64
}

// Predictions tests the held-out values, and names the rows that the model cannot always give.
func Predictions(rows []Prediction) []Finding {
	var undefined, missed []string
	for _, row := range rows {
		if below(row.Defined, 1) {
			undefined = append(undefined, fmt.Sprintf("%s (%.2g%%)", row.Name, 100*(1-row.Defined)))
		}
	}
	tested := slices.DeleteFunc(slices.Clone(rows), func(row Prediction) bool { return math.IsNaN(row.Pull) })
	slices.SortStableFunc(tested, func(a, b Prediction) int { return cmp.Compare(math.Abs(b.Pull), math.Abs(a.Pull)) })
	for _, row := range tested {
		if above(math.Abs(row.Pull), deviate(falseAlarm, len(tested))) {
			missed = append(missed, fmt.Sprintf("%s (pull %.1f)", row.Name, row.Pull))
		}
	}
	l := list{}
	l.addFor(missed, Warn, "held-out",
		"Other predictions may be as far off. Check these rows' values and errors, or allow for the model's own error with `data.discrepancy`.",
		"The predictions miss the held-out values of %s.")
	l.addFor(undefined, Warn, "prediction-undefined", "Their bands are those of the other draws. Find out why the simulator fails there.",
		"The model gives no number in part of the posterior for %s.")
	return l
}
