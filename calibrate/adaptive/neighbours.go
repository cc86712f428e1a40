package adaptive

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// neighbours knows the runs around each candidate, in unit coordinates.
type neighbours struct {
	candidates *mat.Dense
	// gap is the distance to the nearest run, made or picked.
	gap []float64
	// discount is near 1 among good runs, and near 0 among failed ones.
	discount []float64
}

const (
	// successPower is the power of the chance of success that discounts a candidate. The
	// emulator knows least just where runs fail, so the chance alone would not deter.
	successPower = 4
	// sameRun is the distance below which two points differ by rounding alone.
	sameRun = 1e-9
)

// newNeighbours takes the chance of success to be the share of good runs, each
// weighted by distance^−(d+2). That is steep enough for the few near runs to
// outweigh the many far ones in d dimensions.
func newNeighbours(candidates, runs *mat.Dense, failed []int) *neighbours {
	count, d := candidates.Dims()
	n := &neighbours{candidates, make([]float64, count), make([]float64, count)}
	distances := make([]float64, runs.RawMatrix().Rows)
	for x := range count {
		for i := range distances {
			if distances[i] = floats.Distance(candidates.RawRowView(x), runs.RawRowView(i), 2); math.IsNaN(distances[i]) {
				distances[i] = math.Inf(1) // a run with no place on a log scale
			}
		}
		if n.gap[x], n.discount[x] = slices.Min(distances), 1; len(failed) == 0 {
			continue
		}
		weight := func(i int) float64 { return math.Pow(n.gap[x]/distances[i], float64(d+2)) }
		var all, bad float64
		for i := range distances {
			all += weight(i)
		}
		for _, i := range failed {
			bad += weight(i)
		}
		n.discount[x] = math.Pow(1-bad/all, successPower)
	}
	return n
}

func (n *neighbours) add(run []float64) {
	for x, gap := range n.gap {
		n.gap[x] = min(gap, floats.Distance(n.candidates.RawRowView(x), run, 2))
	}
}

// best returns the new point with the highest discounted score, or −1 if none is left.
func (n *neighbours) best(scores []float64) int {
	best, highest := -1, math.Inf(-1)
	for x, score := range scores {
		if score *= n.discount[x]; n.gap[x] > sameRun && score > highest {
			best, highest = x, score
		}
	}
	return best
}
