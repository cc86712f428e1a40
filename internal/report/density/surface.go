package density

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Surface is a joint density on an n × n grid of nodes over the unit square.
type Surface struct {
	n               int
	density, counts []float64 // row by row, x varying fastest
	draws           int
}

// Joint estimates the density of two samples of the same draws.
func Joint(x, y Sample, n int) Surface {
	s := Surface{n: n, density: make([]float64, n*n), counts: make([]float64, n*n), draws: len(x.values)}
	for d, v := range x.values {
		i, t, insideX := locate(v, n)
		j, u, insideY := locate(y.values[d], n)
		if insideX && insideY {
			s.counts[j*n+i] += (1 - t) * (1 - u)
			s.counts[j*n+i+1] += t * (1 - u)
			s.counts[(j+1)*n+i] += (1 - t) * u
			s.counts[(j+1)*n+i+1] += t * u
		}
	}
	// The normal reference rule for a kernel along the axes, which must narrow as
	// the draws gather on a diagonal: (1 − ρ²)^(5/12) (1 + ρ²/2)^(−1/6) n^(−1/6).
	rho := stat.Covariance(x.values, y.values, nil) / (x.sd * y.sd)
	factor := math.Pow(1-rho*rho, 5.0/12) * math.Pow((1+rho*rho/2)*min(x.effective, y.effective), -1.0/6)

	partial := make([]float64, n*n)
	for j, k := range y.kernels(n, factor*y.calming()) {
		for offset, w := range k.weights {
			floats.AddScaled(partial[j*n:][:n], w, s.counts[(k.from+offset)*n:][:n])
		}
	}
	for i, k := range x.kernels(n, factor*x.calming()) {
		for j := range n {
			s.density[j*n+i] = max(0, floats.Dot(k.weights, partial[j*n+k.from:][:len(k.weights)]))
		}
	}
	return s
}

// calming widens the kernel, since contours look ragged at the bandwidth that is
// best for the density itself. The flatter the density, the further noise moves
// them: a narrow peak gets 1.2, and a sample that fills its range 1.9.
func (s Sample) calming() float64 { return 1.2 + 2.4*min(s.scale, 0.29) }

// level returns the density above which the given share of the draws lies.
// Counting draws, not the smoothed density, keeps the kernel's own width out of
// the contours.
func (s Surface) level(share float64) float64 {
	const steps = 1024
	var (
		peak = floats.Max(s.density)
		mass [steps + 1]float64
	)
	if peak == 0 {
		return math.Inf(1)
	}
	for i, d := range s.density {
		mass[int(d/peak*steps)] += s.counts[i]
	}
	step := steps
	for missing := share*float64(s.draws) - mass[step]; missing > 0 && step > 1; missing -= mass[step] {
		step--
	}
	return peak * float64(min(step, steps-1)) / steps
}
