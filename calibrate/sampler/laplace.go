package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// laplace fits a Gaussian at each mode that it can climb to, in free
// coordinates, and corrects the fit by importance sampling. The method
// variational refines each Gaussian first.
type laplace struct {
	Modes   *mixture
	Refined int
	Fishery fishery

	refinements int
}

func (s *laplace) advance(r *run) (*Result, error) {
	switch {
	case s.Modes == nil:
		s.Modes = r.modes()
		return nil, nil
	case s.Refined < s.refinements:
		s.Refined++
		for k, mode := range s.Modes.Parts {
			s.Modes.Parts[k] = r.refine(mode, s.Refined)
		}
		return nil, nil
	}
	proposal := s.Modes.defended(s.Modes.Parts[0])
	return s.Fishery.extend(r, func(w *worker, points []*point, logWeights []float64) {
		w.cast(posterior, proposal, points, logWeights)
	})
}

// modes returns the Gaussians at the distinct maxima, the heaviest first,
// weighted by their Laplace evidences.
func (r *run) modes() *mixture {
	const (
		sameMode  = 1  // squared distance, in standard deviations
		lightMode = 10 // log of how much lighter than the heaviest a mode is dropped
	)
	tops, frame := r.starts(nil)
	fits := make(map[*point]*gaussian)
	frames := make([]*gaussian, len(tops))
	r.each(func(i int, w *worker) {
		c := w.ascent(fullClimb)
		for n := i; n < len(tops); n += r.Populations {
			frames[n] = c.run(tops[n], frame)
		}
	})
	for n, top := range tops {
		fits[top] = frames[n]
	}
	sortBy(tops, func(p *point) float64 { return -posterior.density(p) })
	var distinct []*point
	y := make([]float64, r.dim)
	for _, top := range tops {
		if !slices.ContainsFunc(distinct, func(other *point) bool { return fits[other].whiten(y, top.Z) < sameMode }) {
			distinct = append(distinct, top)
			// The second pass has a frame in which the differences are well scaled.
			fits[top] = r.workers[0].hessianFrame(r.workers[0].hessianFrame(fits[top]))
		}
	}
	weight := func(p *point) float64 { return posterior.density(p) + logMass(fits[p]) }
	sortBy(distinct, func(p *point) float64 { return -weight(p) })
	m := &mixture{}
	for _, top := range distinct[:min(len(distinct), maxParts)] {
		if weight(top) > weight(distinct[0])-lightMode {
			m.Parts, m.LogWeights = append(m.Parts, fits[top]), append(m.LogWeights, weight(top))
		}
	}
	if len(distinct) > 0 {
		floats.AddConst(-floats.LogSumExp(m.LogWeights), m.LogWeights)
	}
	return m
}

// hessianFrame returns the Gaussian with the posterior's curvature at the
// frame's mean, from differences of the gradient along the frame's axes.
func (w *worker) hessianFrame(frame *gaussian) *gaussian {
	const step = 0.05
	points, y := w.spare(0, 2*w.dim), make([]float64, w.dim)
	for i, p := range points {
		clear(y)
		y[i/2] = step * float64(1-i%2*2)
		frame.colour(p.Z, y)
	}
	w.steer(points, 1, nil, frame)
	precision := mat.NewDense(w.dim, w.dim, nil)
	for j := range w.dim {
		ahead, behind, row := points[2*j], points[2*j+1], precision.RawRowView(j)
		if ahead.Like == impossible || behind.Like == impossible {
			row[j] = 1 // against a wall, the frame stays as it is
			continue
		}
		frame.pull(row, floats.SubTo(y, behind.grad, ahead.grad))
		floats.Scale(1/(2*step), row)
	}
	return frame.reshaped(precision, make([]float64, w.dim), 0.01)
}

// reshaped returns the Gaussian that has the given precision in g's frame, and
// whose mean is a Newton step along the slope from g's. The precision is made
// symmetric, and its eigenvalues raised to at least the floor.
func (g *gaussian) reshaped(precision *mat.Dense, slope []float64, floor float64) *gaussian {
	dim := len(g.Mean)
	symmetric := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j := range i + 1 {
			symmetric.SetSym(i, j, (precision.At(i, j)+precision.At(j, i))/2)
		}
	}
	var eigen mat.EigenSym
	if !finite(mat.Sum(symmetric)+floats.Sum(slope)) || !eigen.Factorize(symmetric, true) {
		return g
	}
	var axes, root mat.Dense
	eigen.VectorsTo(&axes)
	values := eigen.Values(nil)
	axes.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(max(values[j], floor)) }, &axes)
	root.Mul(g.lower(), &axes)
	var covariance mat.SymDense
	covariance.SymOuterK(1, &root)
	var half, shift mat.VecDense
	half.MulVec(axes.T(), mat.NewVecDense(dim, slope))
	shift.MulVec(&root, &half)
	if next := newGaussian(floats.AddTo(make([]float64, dim), g.Mean, shift.RawVector().Data), &covariance); next != nil {
		return next
	}
	return g
}
