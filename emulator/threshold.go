package emulator

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

// beyondThreshold reports whether some odd rows of x are better explained by a true
// threshold than by corruption: a plane cuts them off from all the others, as it
// would cut off as many rows chosen at random with less than the given chance.
func beyondThreshold(x *mat.Dense, odd []int, chance float64) bool {
	const trials = 200
	centre := linalg.ColumnMeans(x)
	if len(odd) == 0 || !cutOff(x, centre, odd) {
		return false
	}
	src, count := rng.New(0, "threshold"), 0.0
	for range trials {
		if cutOff(x, centre, src.Perm(linalg.Rows(x))[:len(odd)]) {
			count++
		}
	}
	return count < chance*trials
}

// cutOff reports whether the rows lie farthest out along the line from the centre to their mean.
func cutOff(x *mat.Dense, centre []float64, rows []int) bool {
	direction := linalg.ColumnMeans(linalg.PickRows(x, rows))
	floats.Sub(direction, centre)
	nearest := floats.Dot(direction, x.RawRowView(rows[0]))
	for _, i := range rows {
		nearest = min(nearest, floats.Dot(direction, x.RawRowView(i)))
	}
	for i := range linalg.Rows(x) {
		if floats.Dot(direction, x.RawRowView(i)) >= nearest && !slices.Contains(rows, i) {
			return false
		}
	}
	return true
}
