package emulator

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/simd"
)

const lanes = simd.Lanes

// A surrogate that costs more than worthLocal is fitted anew to localProbes of the points where it will be used,
// if there are so many. Below that cost the rest of a sampler's step takes as long.
const worthLocal, localProbes = 2e5, gp.SubsetProbes * 7 / 8

// Surrogate approximates the means of an emulator's components, for a sampler's proposals. It
// takes up to 16 points at a time. A panel has a row of 16 numbers for each component, one for each point.
type Surrogate interface {
	// Means stores the means at rows of unit coordinates in a panel. Gradient says whether that call follows.
	Means(dst []float64, unit *mat.Dense, gradient bool)
	// Gradient stores in each row of dst the sum of the means' gradients at that point, weighted by a panel.
	Gradient(dst *mat.Dense, weights []float64)
	// Clone returns a surrogate for another goroutine.
	Clone() Surrogate
	// Cost estimates the multiply-adds of a point's means and gradient, and of its exact means and variances.
	Cost() (own, exact float64)
}

// NewSurrogate returns one whose mean squared errors, each times the weight of its component, add up to no more
// than the tolerance. That mean is over the ranges, or mostly over the given unit points if there are many hundreds.
func NewSurrogate(e Emulator, near *mat.Dense, weights []float64, tolerance float64) Surrogate {
	f := processesOf(e)
	if f == nil {
		return &sketchSurrogate{emulator: e}
	}
	processes := gp.NewSurrogate(f.subsets(), weights, tolerance)
	if linalg.Rows(near) >= localProbes && processes.Cost() > worthLocal {
		processes = gp.NewSurrogate(f.subsetsFor(f.probes(numeric.Thin(near, localProbes))), weights, tolerance)
	}
	return &sparseSurrogate{family: f, processes: processes}
}

// sketchSurrogate serves any emulator, by its sketch.
type sketchSurrogate struct {
	emulator        Emulator
	mean, gradients mat.Dense
}

func (s *sketchSurrogate) Clone() Surrogate { return &sketchSurrogate{emulator: s.emulator} }

// Cost is that of as many processes of a few hundred runs.
func (s *sketchSurrogate) Cost() (own, exact float64) {
	const ofSketch, ofComponents = 1e4, 1e5
	k := float64(linalg.Rows(s.emulator.Basis().Vectors))
	return k * ofSketch, k * ofComponents
}

func (s *sketchSurrogate) Means(dst []float64, unit *mat.Dense, gradient bool) {
	n, d := unit.Dims()
	k := len(dst) / lanes
	m := Moments{Mean: reshaped(&s.mean, n, k)}
	if gradient {
		m.MeanGrad = reshaped(&s.gradients, n, k*d)
	}
	s.emulator.Sketch(m, unit)
	linalg.Pack(dst, simd.Strided[float64]{Data: s.mean.RawMatrix().Data, RowStride: 1, ColStride: k}, n)
}

func (s *sketchSurrogate) Gradient(dst *mat.Dense, weights []float64) {
	n, d := dst.Dims()
	for i := range n {
		sum, gradients := dst.RawRowView(i), s.gradients.RawRowView(i)
		clear(sum)
		for c := range len(weights) / lanes {
			linalg.AddScaled(sum, weights[c*lanes+i], gradients[c*d:][:d])
		}
	}
}

// sparseSurrogate is that of a [pcaGP], from a subset of the runs for each component.
type sparseSurrogate struct {
	family    *pcaGP
	processes *gp.Surrogate
	x, slopes mat.Dense
	byInput   []float64
}

// probes returns the inputs at the given points, which may be nil, and at enough others from all over the ranges.
// It leaves out any where a formula fails.
func (f *pcaGP) probes(given *mat.Dense) *mat.Dense {
	others := gp.SubsetProbes - len(linalg.RowViews(given))
	x := f.inputs.of(linalg.Above(given, design.RandomLatinHypercube(others, len(f.Space()), rng.New(0, "subsets"))))
	return linalg.PickRows(x, lists.Where(gp.SubsetProbes, func(i int) bool { return numeric.Finite(floats.Sum(x.RawRowView(i))) }))
}

func (f *pcaGP) subsetsFor(probes *mat.Dense) []*gp.Subsets {
	subsets := make([]*gp.Subsets, len(f.processes))
	parallel.Each(len(subsets), func(c int) { subsets[c] = f.processes[c].Subsets(probes) })
	return subsets
}

func (s *sparseSurrogate) Clone() Surrogate {
	return &sparseSurrogate{family: s.family, processes: s.processes.Clone()}
}

func (s *sparseSurrogate) Cost() (own, exact float64) {
	return s.processes.Cost(), s.family.processes.Cost()
}

func (s *sparseSurrogate) Means(dst []float64, unit *mat.Dense, gradient bool) {
	in, n := s.family.inputs, linalg.Rows(unit)
	var slopes *mat.Dense
	if gradient {
		slopes = reshaped(&s.slopes, n, in.slopeCount())
	}
	in.fill(reshaped(&s.x, n, in.width()), slopes, unit)
	s.processes.Means(dst, &s.x, gradient)
}

func (s *sparseSurrogate) Gradient(dst *mat.Dense, weights []float64) {
	in, panel := s.family.inputs, s.processes.Gradient(weights)
	if s.byInput == nil {
		s.byInput = make([]float64, in.width())
	}
	for i := range linalg.Rows(dst) {
		for a := range s.byInput {
			s.byInput[a] = panel[a*lanes+i]
		}
		in.chain(dst.RawRowView(i), s.byInput, s.slopes.RawRowView(i))
	}
}
