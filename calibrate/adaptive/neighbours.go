package adaptive

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/support"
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

func newNeighbours(candidates, runs *mat.Dense, failed []int) *neighbours {
	count := linalg.Rows(candidates)
	n := &neighbours{candidates, slices.Repeat([]float64{math.Inf(1)}, count), slices.Repeat([]float64{1}, count)}
	for _, run := range linalg.RowViews(runs) {
		if !slices.ContainsFunc(run, numeric.NotFinite) { // a run may have no place on a log scale
			n.add(run)
		}
	}
	if len(failed) > 0 {
		for x, chance := range support.NewRegion(runs, failed).Chances(linalg.RowViews(candidates)) {
			n.discount[x] = math.Pow(1-chance, successPower)
		}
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
