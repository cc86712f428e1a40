package emulator

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// scatter is the evidence on how one run of a stochastic simulator departs from its mean,
// in transformed units. It is never modified.
type scatter struct {
	// points has the unit coordinates at which there is evidence, and variances one run's variances there.
	points, variances *mat.Dense
	// deviations are draws of the departure, and owners has a row of the points that they belong to.
	deviations, owners *mat.Dense
	// nuggets is nil if the evidence comes from replicates. Otherwise the emulator of the mean
	// holds the scatter too: in ε, and in this row of constant parts of its components' variances.
	nuggets *mat.Dense
	// extremes has the rows Low and High of single runs, in their own units.
	extremes *mat.Dense

	// size is the process of the logarithm of the variances' common factor.
	size func() (gp.Set, error)
}

func (s *scatter) named() []namedArray {
	return []namedArray{
		{"scatter_points", &s.points, true}, {"scatter_variances", &s.variances, true}, {"scatter_deviations", &s.deviations, true},
		{"scatter_owners", &s.owners, true}, {"scatter_nuggets", &s.nuggets, true}, {"scatter_extremes", &s.extremes, true},
	}
}

// ready returns the scatter fit for use, or nil if it is empty.
func (s *scatter) ready() *scatter {
	if s.points == nil {
		return nil
	}
	s.size = sync.OnceValues(s.fitSize)
	return s
}

// Replicated reports whether the model was trained on replicates that differ.
func (m *Model) Replicated() bool { return m.scatter != nil && m.scatter.nuggets == nil }

// KnowsSingleRuns reports whether it has those, or was told how many runs its rows average.
func (m *Model) KnowsSingleRuns() bool { return m.Replicated() || m.options.Averaged > 0 }

// learnScatter keeps the evidence on the scatter: replicates if there are any, and
// otherwise, if the options ask for it, the runs' errors and residuals.
func (m *Model) learnScatter(runs Runs) {
	used, b := m.reduction.about.Used, m.Basis()
	runs, _ = runs.columns(m.Space(), b.Observables)
	s, deviations := &scatter{extremes: linalg.Stack([][]float64{b.Low, b.High})}, runs.deviations(used, b.Transforms)
	var variances [][]float64
	switch {
	case deviations != nil && m.reduction.scoreNoise != nil:
		var rows []int
		for i, run := range used {
			single := succeeded(runs.Replicates[run])
			if s.extend(single, b.Transforms); len(single) < 2 {
				continue
			}
			if deviations[i] == nil { // a point without scatter is evidence too
				deviations[i] = slices.Repeat([][]float64{make([]float64, len(b.Centre))}, len(single)-1)
			}
			rows, variances = append(rows, i), append(variances, linalg.ColumnMeans(squared(linalg.Stack(deviations[i]))))
		}
		used, deviations = lists.Pick(used, rows), lists.Pick(deviations, rows)
		s.variances = linalg.Stack(variances)
	case m.options.OneRun:
		residuals := s.fromResiduals(m, runs.subset(used))
		deviations = lists.Generate(len(used), func(i int) [][]float64 { return [][]float64{residuals.RawRowView(i)} })
	default:
		return
	}
	var owners []float64
	for i, rows := range deviations {
		owners = append(owners, slices.Repeat([]float64{float64(i)}, len(rows))...)
	}
	s.points, s.deviations = m.Space().ToUnit(linalg.PickRows(runs.X, used)), linalg.Stack(slices.Concat(deviations...))
	s.owners = mat.NewDense(1, len(owners), owners)
	m.scatter = s.ready()
}

// extend widens the extremes to some runs, as far as the transforms reach.
func (s *scatter) extend(runs [][]float64, transforms []Transform) {
	low, high := s.extremes.RawRowView(0), s.extremes.RawRowView(1)
	for _, run := range runs {
		for j, y := range run {
			if y > 0 || transforms[j] == Identity {
				low[j], high[j] = min(low[j], y), max(high[j], y)
			}
		}
	}
}

// fromResiduals sets the nuggets and the variances, and returns the leave-one-out residuals of the
// model's own runs, each scaled down by the share of its variance that further runs would remove.
// Declared errors give the variances, raised for each observable to what those residuals show.
func (s *scatter) fromResiduals(m *Model, runs Runs) *mat.Dense {
	b := m.Basis()
	predicted, variance := m.family.leftOut()
	s.nuggets = m.nuggets(numeric.Thin(m.Space().ToUnit(runs.X), pointsPerTask))
	lasting := linalg.Mul(s.nuggets, squared(b.Vectors)).RawRowView(0)
	floats.Add(lasting, b.droppedVariances())

	errors := mat.NewDense(linalg.Rows(runs.Y), len(b.Centre), nil)
	if m.reduction.scoreNoise != nil {
		errors.Copy(runs.Errors)
		repairErrors(errors)
	}
	residuals, errors := transformed(b.Transforms, runs.Y, errors)
	declared := squared(errors)
	residuals.Apply(func(i, j int, z float64) float64 {
		own := lasting[j] + declared.At(i, j)
		return (z - predicted.At(i, j)) * math.Sqrt(own*inverseOrZero(max(own, declared.At(i, j)+variance.At(i, j))))
	}, residuals)

	averaged := float64(max(1, m.options.Averaged)) // one run has so many times the variance of a row
	residuals.Scale(math.Sqrt(averaged), residuals)
	declared.Scale(averaged, declared)

	s.variances = squared(residuals)
	shown, stated := linalg.ColumnMeans(s.variances), linalg.ColumnMeans(declared)
	s.variances.Apply(func(i, j int, square float64) float64 {
		if stated[j] == 0 {
			return square
		}
		return declared.At(i, j) * max(1, shown[j]/stated[j])
	}, s.variances)
	return residuals
}

// nuggets returns, as a row, the least part of each component's variance at some points that no further runs would remove.
func (m *Model) nuggets(unit *mat.Dense) *mat.Dense {
	variance := mat.NewDense(linalg.Rows(unit), linalg.Rows(m.Basis().Vectors), nil)
	m.Components(Moments{Variance: variance}, unit)
	return linalg.Stack([][]float64{perColumn(variance, func(c int, column []float64) float64 {
		removable, _ := m.ComponentCovariance(c, unit)
		for i := range column {
			column[i] -= removable.At(i, i)
		}
		return max(0, floats.Min(column))
	})})
}

// withoutScatter returns the emulator of the mean alone, so that the scatter counts once.
func (m *Model) withoutScatter() *Model {
	if m.scatter.nuggets == nil {
		return m
	}
	smooth := m.with(withoutNuggets{m.family, m.scatter.nuggets.RawRowView(0)})
	smooth.basis.Dropped, smooth.basis.Residual = nil, make([]float64, len(m.basis.Residual))
	return smooth
}

type withoutNuggets struct {
	family
	nuggets []float64
}

func (f withoutNuggets) Components(dst Moments, unit *mat.Dense) {
	f.family.Components(dst, unit)
	for i := 0; dst.Variance != nil && i < linalg.Rows(unit); i++ {
		for c, nugget := range f.nuggets {
			dst.Variance.Set(i, c, max(0, dst.Variance.At(i, c)-nugget))
		}
	}
}

// leastSize, as a share of the mean, bounds the logarithm of a variance that is zero or small by chance.
const leastSize = 1e-3

// fitSize regresses the logarithm of the points' variances, averaged over the observables in units of their means.
func (s *scatter) fitSize() (gp.Set, error) {
	units := lists.Map(linalg.ColumnMeans(s.variances), inverseOrZero)
	data := gp.Data{X: s.points, Y: lists.Generate(linalg.Rows(s.points), func(i int) float64 {
		return math.Log(leastSize + floats.Dot(units, s.variances.RawRowView(i))/float64(len(units)))
	})}
	o := roughFit(s.points.Dims())
	fit, err := gp.Fit(context.Background(), data, o)
	if err != nil {
		return nil, err
	}
	simplify(context.Background(), data, o, &fit)
	process, err := gp.New(o.Kernel, data, fit.Hyperparameters)
	return gp.Set{process}, err
}
