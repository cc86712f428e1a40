package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// counting returns n consecutive numbers.
func counting(first, n int) []float64 {
	return lists.Generate(n, func(i int) float64 { return float64(first + i) })
}

// spaced returns at most limit indices, spread evenly from 0 to n−1.
func spaced(n, limit int) []int {
	k := min(n, limit)
	return lists.Generate(k, func(i int) int { return i * (n - 1) / max(1, k-1) })
}

// highest returns, in their own order, the at most limit indices below n with the highest scores.
func highest(n, limit int, score func(i int) float64) []int {
	scores, order := lists.Generate(n, score), lists.Indices(n)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return slices.Sorted(slices.Values(order[:min(n, limit)]))
}

// spacedAndHighest thins n indices to an even sample, without losing the most notable.
func spacedAndHighest(n, sample, notable int, score func(i int) float64) []int {
	return lists.SortedSet(append(spaced(n, sample), highest(n, notable, score)...))
}

// sortedFinite returns the finite values in increasing order.
func sortedFinite(values []float64) []float64 {
	return slices.Sorted(slices.Values(numeric.KeepFinite(slices.Clone(values))))
}

// histogram returns the outline of the density of values in equal bins from low
// to high. Values beyond the ends are counted in the end bins.
func histogram(values []float64, low, high float64, bins int) (x, y []float64) {
	width, density := (high-low)/float64(bins), make([]float64, bins)
	for _, v := range values {
		if numeric.Finite(v) {
			density[int(min(float64(bins-1), max(0, (v-low)/width)))] += 1 / (width * float64(len(values)))
		}
	}
	for i, d := range density {
		x, y = append(x, low+float64(i)*width, low+float64(i+1)*width), append(y, d, d)
	}
	return x, y
}

// only is the sentence that tells a reader what was left out, if anything was.
func only(shown, total int, which string) string {
	if shown >= total {
		return ""
	}
	return fmt.Sprintf(" Shown are %d of the %d %s.", shown, total, which)
}

// undefinedFirst is a score for [highest], which otherwise ranks NaN last.
func undefinedFirst(score float64) float64 {
	if math.IsNaN(score) {
		return math.Inf(1)
	}
	return score
}
