package design

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// bestOf is the number of candidates for a point that is to keep far from the
	// others. With more, such points crowd on the region's boundary.
	bestOf = 12
	// maxDraws finds the smallest region that a prior may have, 10⁻⁴ of the cube, all but surely.
	maxDraws = 200_000
)

// Region is a part of the unit cube to which a design is confined.
type Region struct {
	Contains func(unit []float64) bool
	// Taken, if not nil, reports the points that already have a run. Such a point
	// is kept wherever it lies, and is preferred to any new one.
	Taken func(unit []float64) bool
}

// Fill moves those of the points, from row first on, that lie outside the region. Each
// goes to the best of some uniform candidates: the farthest from the points that are in
// place (Mitchell 1991). Row i draws from stream(i), so it does not depend on how many others move.
func (r Region) Fill(ctx context.Context, points *mat.Dense, first int, stream func(row int) *rand.Rand) error {
	n, d := points.Dims()
	return r.confine(ctx, points, first, max(1, min(bestOf, int(maxWork)/(n*n*d))), stream)
}

// Scatter is [Region.Fill] with a single candidate, which leaves the points uniform in the region.
func (r Region) Scatter(ctx context.Context, points *mat.Dense, stream func(row int) *rand.Rand) error {
	return r.confine(ctx, points, 0, 1, stream)
}

func (r Region) confine(ctx context.Context, points *mat.Dense, first, candidates int, stream func(row int) *rand.Rand) error {
	var placed [][]float64
	var outside []int
	for i := range points.RawMatrix().Rows {
		if point := points.RawRowView(i); i < first || r.Contains(point) || r.taken(point) {
			placed = append(placed, point)
		} else {
			outside = append(outside, i)
		}
	}
	for _, i := range outside {
		if ctx.Err() != nil || !r.move(points.RawRowView(i), placed, candidates, stream(i)) {
			break // a region too small to find leaves the design as it is
		}
		placed = append(placed, points.RawRowView(i))
	}
	return ctx.Err()
}

func (r Region) taken(unit []float64) bool { return r.Taken != nil && r.Taken(unit) }

// move replaces the point by the best candidate, and reports whether it found any.
func (r Region) move(point []float64, placed [][]float64, candidates int, src *rand.Rand) bool {
	candidate, found, best := slices.Clone(point), 0, -1.0
	for draws := 0; draws < maxDraws && found < candidates; draws++ {
		for j := range candidate {
			candidate[j] = src.Float64()
		}
		if r.taken(candidate) {
			copy(point, candidate)
			return true
		}
		if !r.Contains(candidate) {
			continue
		}
		found++
		gap := math.Inf(1)
		for i := 0; candidates > 1 && i < len(placed) && gap > best; i++ {
			gap = min(gap, floats.Distance(candidate, placed[i], 2))
		}
		if gap > best {
			best = gap
			copy(point, candidate)
		}
	}
	return found > 0
}
