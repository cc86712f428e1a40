package numeric

import (
	"cmp"
	"slices"

	"github.com/emucal/emucal/internal/lists"
)

// HPD90 returns the shortest interval that holds 90% of some sorted draws. If they have
// several modes, it also returns the intervals of highest density that together hold as much.
func HPD90(sorted []float64) (interval [2]float64, modes [][2]float64) {
	return shortest(sorted, len(sorted)*keptCells/cells), regions(sorted)
}

// shortest returns the shortest interval that spans the given number of steps
// between sorted draws.
func shortest(sorted []float64, steps int) [2]float64 {
	steps = min(steps, len(sorted)-1)
	best := 0
	for i := range len(sorted) - steps {
		if sorted[i+steps]-sorted[i] < sorted[best+steps]-sorted[best] {
			best = i
		}
	}
	return [2]float64{sorted[best], sorted[best+steps]}
}

const (
	// The draws are cut into cells of equal probability, of which the narrowest
	// make up the region of highest density.
	cells, keptCells = 100, 90
	// leastPerCell is the number of draws below which a cell's width is noise.
	leastPerCell = 4
	// valleyDepth is how many times thinner than both its sides a gap must be
	// to separate modes. Noise in a flat density does not reach it.
	valleyDepth = 3
)

// regions returns the intervals of highest density, or nil if there is only one.
func regions(sorted []float64) [][2]float64 {
	n := len(sorted)
	if n < cells*leastPerCell {
		return nil
	}
	edge := func(cell int) int { return cell * (n - 1) / cells }
	width := func(from, to int) float64 { return (sorted[edge(to)] - sorted[edge(from)]) / float64(to-from) }
	order := lists.Indices(cells)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(width(a, a+1), width(b, b+1)) })
	kept := order[:keptCells]
	slices.Sort(kept)

	type run struct{ from, to, kept int }
	var runs []run
	for _, cell := range kept {
		if last := len(runs) - 1; last >= 0 && runs[last].to == cell {
			runs[last].to, runs[last].kept = cell+1, runs[last].kept+1
		} else {
			runs = append(runs, run{cell, cell + 1, 1})
		}
	}
	// Close the shallowest gap until only valleys are left.
	for len(runs) > 1 {
		depth := func(i int) float64 {
			a, b := runs[i], runs[i+1]
			return width(a.to, b.from) / max(width(a.from, a.to), width(b.from, b.to))
		}
		i := slices.MinFunc(lists.Indices(len(runs)-1), func(a, b int) int { return cmp.Compare(depth(a), depth(b)) })
		if depth(i) >= valleyDepth {
			break
		}
		runs = slices.Replace(runs, i, i+2, run{runs[i].from, runs[i+1].to, runs[i].kept + runs[i+1].kept})
	}
	if len(runs) == 1 {
		return nil
	}
	intervals := make([][2]float64, len(runs))
	for i, r := range runs {
		intervals[i] = shortest(sorted[edge(max(r.from-1, 0)):edge(min(r.to+1, cells))+1], edge(r.kept))
	}
	return intervals
}
