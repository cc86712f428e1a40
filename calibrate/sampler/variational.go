package sampler

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const variationalSteps = 30

// refine makes the nth natural-gradient step on the evidence lower bound of a
// full-rank Gaussian (Khan and Rue 2023). In its own frame, with the residual
// force f = ∇ log π + y, the precision becomes I − ρ E[f yᵀ] and the mean moves by
// ρ E[f]. The residual vanishes for a Gaussian posterior, and with it the noise.
func (r *run) refine(g *gaussian, n int) *gaussian {
	const (
		firstRate, halving = 0.4, 10 // ρ, and the step at which it has halved
		leastPrecision     = 0.5     // so that one noisy step cannot widen the fit much
		mostForce          = 10      // per parameter; a draw far up a wall would swamp the rest
	)
	size := max(4*lanes, wholeBatches(2*r.dim))
	forces, positions := mat.NewDense(r.Populations*size, r.dim, nil), mat.NewDense(r.Populations*size, r.dim, nil)
	r.each(func(i int, w *worker) {
		points := w.spare(0, size)
		for k, p := range points {
			y := positions.RawRowView(i*size + k)
			if k%2 == 0 {
				w.normal(y)
			} else {
				floats.ScaleTo(y, -1, positions.RawRowView(i*size+k-1))
			}
			g.colour(p.Z, y)
		}
		w.steer(points, 1, nil, g)
		for k, p := range points {
			if force := forces.RawRowView(i*size + k); p.Like > impossible {
				copy(force, positions.RawRowView(i*size+k))
				g.pull(force, p.grad)
				for j, f := range force {
					force[j] = min(max(f, -mostForce), mostForce)
				}
			}
		}
	})
	weight := firstRate / (1 + float64(n)/halving) / float64(r.Populations*size)
	var precision mat.Dense
	precision.Mul(forces.T(), positions)
	precision.Scale(-weight, &precision)
	slope := make([]float64, r.dim)
	for j := range slope {
		precision.Set(j, j, precision.At(j, j)+1)
		slope[j] = weight * mat.Sum(forces.ColView(j))
	}
	return g.reshaped(&precision, slope, leastPrecision)
}
