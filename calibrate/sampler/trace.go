package sampler

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A trace holds the draws of one population, step after step.
type trace struct{ X, Prior, Like []float64 }

func (t *trace) add(points []*point) {
	for _, p := range points {
		t.X, t.Prior, t.Like = append(t.X, p.X...), append(t.Prior, p.Prior), append(t.Like, p.Like)
	}
}

// halve keeps every second step.
func (t *trace) halve(walkers int) {
	steps := len(t.Like) / walkers
	for _, values := range []*[]float64{&t.X, &t.Prior, &t.Like} {
		width := len(*values) / steps
		for s := range steps / 2 {
			copy((*values)[s*width:], (*values)[(2*s+1)*width:(2*s+2)*width])
		}
		*values = (*values)[:steps/2*width]
	}
}

// collect joins traces of equal length into a result.
func collect(chains []trace, walkers int) *Result {
	var x, prior, like [][]float64
	for _, t := range chains {
		x, prior, like = append(x, t.X), append(prior, t.Prior), append(like, t.Like)
	}
	r := &Result{Chains: len(chains), Walkers: walkers, Thin: 1, LogPrior: slices.Concat(prior...), LogLikelihood: slices.Concat(like...)}
	r.Draws = mat.NewDense(len(r.LogPrior), len(x[0])/len(prior[0]), slices.Concat(x...))
	return r
}

// points returns about limit of a result's draws at most, as whole steps spread
// evenly over each chain.
func (b box) points(r *Result, limit int) []*point {
	rows, dim := r.Draws.Dims()
	length := rows / r.Chains
	stride := (rows + limit - 1) / limit
	var points []*point
	for i := range rows {
		if i%length/r.Walkers%stride == 0 {
			p := newPoint(dim)
			b.locate(p, r.Draws.RawRowView(i))
			p.Prior, p.Like = r.LogPrior[i], r.LogLikelihood[i]
			points = append(points, p)
		}
	}
	return points
}
