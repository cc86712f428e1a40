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

// sketchedMeans serve any emulator, by its sketch.
type sketchedMeans struct {
	emulator             Emulator
	mean, gradients, sum mat.Dense
}

func (s *sketchedMeans) clone() surrogateMeans { return &sketchedMeans{emulator: s.emulator} }

func (s *sketchedMeans) Means(dst []float64, unit *mat.Dense, gradient bool) {
	n, d := unit.Dims()
	k := len(dst) / lanes
	m := Moments{Mean: reshaped(&s.mean, n, k)}
	if gradient {
		m.MeanGrad = reshaped(&s.gradients, n, k*d)
	}
	s.emulator.Sketch(m, unit)
	linalg.Pack(dst, simd.Strided[float64]{Data: s.mean.RawMatrix().Data, RowStride: 1, ColStride: k}, n)
}

func (s *sketchedMeans) Gradient(weights []float64) []float64 {
	n, k := s.mean.Dims()
	d := s.gradients.RawMatrix().Cols / k
	panel := reshaped(&s.sum, d, lanes).RawMatrix().Data
	clear(panel)
	for i := range n {
		gradients := s.gradients.RawRowView(i)
		for c := range k {
			weight := weights[c*lanes+i]
			for a, slope := range gradients[c*d:][:d] {
				panel[a*lanes+i] += weight * slope
			}
		}
	}
	return panel
}

// sparseMeans are those of a [pcaGP], from a subset of the runs for each component.
type sparseMeans struct{ *gp.Surrogate }

func (s sparseMeans) clone() surrogateMeans { return sparseMeans{s.Clone()} }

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
