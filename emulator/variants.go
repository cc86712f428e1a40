package emulator

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// Structure names a way to build an emulator other than the chosen one.
type Structure string

// The structures that a model is compared with.
const (
	WithoutInputs   Structure = "without emulator.inputs"
	WithoutFeatures Structure = "without learned features"
)

// Structures lists them all.
var Structures = []Structure{WithoutInputs, WithoutFeatures}

// varied is a family that can be made again in other ways, with the same [Basis].
// A method returns nil if its way does not apply, or if the runs do not allow it.
type varied interface {
	// conditioned keeps the hyperparameters, and some rows of the reduction.
	conditioned(r *Reduction, rows []int) family
	restructured(ctx context.Context, r *Reduction, o Options, s Structure) family
}

// WithoutFold returns the model without one of so many folds of its runs, and with all
// its hyperparameters. Folds go by the runs' numbers, so that emulators of one design lose
// the same points. Steps of the golden ratio keep them from following a grid's planes.
// It returns nil if there is no such model.
func (m *Model) WithoutFold(fold, folds int) *Model {
	used := m.reduction.about.Used
	kept := lists.Where(len(used), func(row int) bool { return int(numeric.Golden(used[row])*float64(folds)) != fold })
	if f, ok := m.family.(varied); ok && len(kept) > 0 && len(kept) < len(used) {
		return m.with(f.conditioned(m.reduction, kept))
	}
	return nil
}

// Restructured returns the model with its processes fitted again in another structure. It
// returns nil if that changes nothing, or if the runs show it to be clearly the worse one.
func (m *Model) Restructured(ctx context.Context, s Structure) *Model {
	if f, ok := m.family.(varied); ok {
		return m.with(f.restructured(ctx, m.reduction, m.options, s))
	}
	return nil
}

// VarianceFloors returns for each component the variance that no runs would remove, as far as that is known.
func VarianceFloors(e Emulator) []float64 {
	if f := processesOf(e); f != nil {
		return lists.Map(f.components, func(t *componentGP) float64 { return t.Noise * t.Inflation })
	}
	return make([]float64, linalg.Rows(e.Basis().Vectors))
}

// with returns a variant of the model, or nil without a family. A variant serves
// for predictions only: it has the original's Info, and no scores.
func (m *Model) with(f family) *Model {
	if f == nil {
		return nil
	}
	variant := *m
	variant.family = f
	return variant.WithValidation(Validation{})
}

func (f pcaGP) with(in *inputs, x *mat.Dense, components []*componentGP) family {
	f.inputs, f.x, f.components = in, x, components
	f.processes = lists.Map(components, func(t *componentGP) *gp.GP { return t.process })
	// A variant is used too briefly to repay the choice of regressors.
	f.subsets = func() []*gp.Subsets { return f.subsetsFor(nil) }
	return &f
}

func (f *pcaGP) conditioned(r *Reduction, rows []int) family {
	some, x := arrays{scores: linalg.PickRows(r.scores, rows), scoreNoise: linalg.PickRows(r.scoreNoise, rows)}, linalg.PickRows(f.x, rows)
	components, err := some.condition(x, lists.Map(f.components, func(t *componentGP) Component { return t.Component }))
	if err != nil {
		return nil
	}
	return f.with(f.inputs, x, components)
}

// restructured keeps each component's kernel, and learns no features.
func (f *pcaGP) restructured(ctx context.Context, r *Reduction, o Options, s Structure) family {
	switch {
	case f.unit == nil:
		return nil
	case s == WithoutInputs && len(o.Inputs) > 0:
		o.Inputs, o.Hide = nil, nil
	case s != WithoutFeatures || f.inputs.parameters() == 0:
		return nil
	}
	in, err := compileInputs(f.Space(), o)
	if err != nil {
		return nil
	}
	x, components := in.of(f.unit), make([]*componentGP, len(f.components))
	refit := func(from, to int) error {
		return parallel.Try(ctx, to-from, func(i int) (err error) {
			chosen, own := f.components[from+i], o
			own.Kernel = chosen.Kernel
			t, _, err := fitComponent(ctx, r.data(x, chosen.Index), own, rivalFit)
			if err == nil {
				t.Index, t.Inflation, components[from+i] = chosen.Index, chosen.Inflation, t
			}
			return err
		})
	}
	leading := min(featureComponents, len(components))
	if refit(0, leading) != nil {
		return nil
	}
	// A loss of ln q in the log likelihood of each run means errors q times as large.
	loss := 0.0
	for c, t := range components[:leading] {
		loss += (f.processes[c].LogLikelihood() - t.process.LogLikelihood()) / float64(leading*len(r.about.Used))
	}
	if loss > math.Log(rivalError) || refit(leading, len(components)) != nil {
		return nil
	}
	return f.with(in, x, components)
}
