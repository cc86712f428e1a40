package emulator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/simd"
)

const lanes = simd.Lanes

// Surrogate approximates an emulator's components, for a sampler's proposals. It takes up to 16 points at a time.
// A panel has a row of 16 numbers for each component, one for each point. Each goroutine needs its own clone.
type Surrogate struct {
	inputs    *inputs
	means     surrogateMeans
	variances *varianceModel // or nil
	// Cost estimates the multiply-adds of a point's means and gradient, and ExactCost those of its exact means and variances.
	Cost, ExactCost float64

	x, slopes mat.Dense
	byInput   []float64
}

// surrogateMeans gives the means at rows of inputs, like a [gp.Surrogate].
type surrogateMeans interface {
	Means(dst []float64, x *mat.Dense, gradient bool)
	Gradient(weights []float64) []float64
	clone() surrogateMeans
}

// Means that cost more than worthLocal are fitted anew to localProbes of the points where they will be used,
// if there are so many. Below that cost the rest of a sampler's step takes as long.
const worthLocal, localProbes = 2e5, gp.SubsetProbes * 7 / 8

// NewSurrogate returns one without variances. Its mean squared errors, each times the weight of its component, add up
// to no more than the tolerance. That mean is over the ranges, or mostly over the given unit points if there are many hundreds.
func NewSurrogate(e Emulator, near *mat.Dense, weights []float64, tolerance float64) *Surrogate {
	f := processesOf(e)
	if f == nil {
		const ofSketch, ofComponents = 1e4, 1e5 // about the costs of a process of a few hundred runs
		k, plain := float64(len(weights)), &inputs{space: e.Space(), visible: lists.Indices(len(e.Space()))}
		return &Surrogate{inputs: plain, means: &sketchedMeans{emulator: e}, Cost: k * ofSketch, ExactCost: k * ofComponents}
	}
	processes := gp.NewSurrogate(f.subsets(), weights, tolerance)
	if linalg.Rows(near) >= localProbes && processes.Cost() > worthLocal {
		processes = gp.NewSurrogate(f.subsetsFor(f.probes(numeric.Thin(near, localProbes))), weights, tolerance)
	}
	return &Surrogate{inputs: f.inputs, means: sparseMeans{processes}, Cost: processes.Cost(), ExactCost: f.processes.Cost()}
}

// VarianceProbes returns the fewest points from which the variances can be modelled.
func (s *Surrogate) VarianceProbes() int {
	const perTerm = 3
	return perTerm * varianceTerms(s.inputs.width())
}

// FitVariances adds a model of the variances, given those at some unit points, and reports whether it could.
func (s *Surrogate) FitVariances(unit, variances *mat.Dense) bool {
	s.variances = fitVariances(s.inputs.of(unit), variances)
	return s.variances != nil
}

// Clone returns the same surrogate with scratch space of its own.
func (s *Surrogate) Clone() *Surrogate {
	return &Surrogate{inputs: s.inputs, means: s.means.clone(), variances: s.variances.clone(), byInput: make([]float64, s.inputs.width())}
}

// Predict stores the means at rows of unit coordinates in a panel. It returns that of the variances,
// if it has them, which is valid until the next call. Gradient says whether that call follows.
func (s *Surrogate) Predict(means []float64, unit *mat.Dense, gradient bool) (variances []float64) {
	n := linalg.Rows(unit)
	var slopes *mat.Dense
	if gradient {
		slopes = reshaped(&s.slopes, n, s.inputs.slopeCount())
	}
	s.inputs.fill(reshaped(&s.x, n, s.inputs.width()), slopes, unit)
	if s.means.Means(means, &s.x, gradient); s.variances == nil {
		return nil
	}
	return s.variances.at(&s.x)
}

// Gradient stores in each row of dst the gradient of a function of the last predictions at
// that point, given the panels of its derivatives along the means and the variances.
func (s *Surrogate) Gradient(dst *mat.Dense, byMean, byVariance []float64) {
	panel := s.means.Gradient(byMean)
	if s.variances != nil {
		s.variances.addGradient(panel, byVariance)
	}
	for i := range linalg.Rows(dst) {
		for a := range s.byInput {
			s.byInput[a] = panel[a*lanes+i]
		}
		s.inputs.chain(dst.RawRowView(i), s.byInput, s.slopes.RawRowView(i))
	}
}
