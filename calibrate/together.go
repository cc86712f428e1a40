package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// Posteriors that differ only in their data share their emulators, whose predictions
// are most of a likelihood's cost. The functions here predict once for all of them.

// Emulated reports whether every term is that of an emulator.
func (p *Posterior) Emulated() bool {
	return len(p.terms) > 0 && !slices.ContainsFunc(p.terms, func(b *boundTerm) bool { return b.view == nil })
}

// GradientsOfEach stores the log likelihood and its gradient at row i of x under posterior
// each[i], which is p or was [Posterior.Simulated] from it. The terms must be emulated.
func (p *Posterior) GradientsOfEach(each []*Posterior, dst []float64, grad, x *mat.Dense) {
	clear(dst)
	grad.Zero()
	for t, b := range p.terms {
		_ = b.each(x, forward.Request{Variance: true, Gradient: true}, func(w *workspace, i, inBatch int) { // only a simulator can fail
			if dst[i] += logDensity(each[i].terms[t], w); numeric.Finite(dst[i]) {
				b.chain(grad.RawRowView(i), x.RawRowView(i), w, inBatch)
			}
		})
	}
}

func logDensity(b *boundTerm, w *workspace) float64 {
	if value := b.density.LogDensity(&w.Point, 1); numeric.Finite(value) {
		return value
	}
	return math.Inf(-1)
}

// LeftOut is a posterior without one group of one term's data.
type LeftOut struct {
	*Posterior
	Term  int
	Group string
}

// WithoutEachGroup leaves out each group of each term in turn.
func (p *Posterior) WithoutEachGroup(ctx context.Context) ([]LeftOut, error) {
	var all []LeftOut
	for t, b := range p.terms {
		for _, group := range b.given.data.Groups() {
			all = append(all, LeftOut{Term: t, Group: group})
		}
	}
	return all, parallel.Try(ctx, len(all), func(g int) (err error) {
		terms, l := p.Terms(), &all[g]
		if terms[l.Term], err = terms[l.Term].WithoutGroup(l.Group); err == nil {
			l.Posterior, err = NewPosterior(p.Prior, terms...)
		}
		return err
	})
}

// LogLikelihoodsWithout returns the log likelihoods at the working points x of p,
// and of each posterior from [Posterior.WithoutEachGroup]. The terms must be emulated.
func (p *Posterior) LogLikelihoodsWithout(leftOut []LeftOut, x *mat.Dense) (whole []float64, without [][]float64) {
	n, d := x.Dims()
	whole, without = make([]float64, n), lists.Map(leftOut, func(LeftOut) []float64 { return make([]float64, n) })
	parallel.Chunks(n, largestBatch, func(from, to int) {
		for t, b := range p.terms {
			_ = b.each(x.Slice(from, to, 0, d).(*mat.Dense), forward.Request{Variance: true}, func(w *workspace, i, _ int) { // only a simulator can fail
				own := logDensity(b, w)
				whole[from+i] += own
				for g, l := range leftOut {
					if l.Term != t {
						without[g][from+i] += own
					} else if len(l.terms) == len(p.terms) { // or else the group was the whole term
						without[g][from+i] += logDensity(l.terms[t], w)
					}
				}
			})
		}
	})
	return whole, without
}
