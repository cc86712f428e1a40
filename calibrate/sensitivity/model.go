package sensitivity

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Model predicts the observables' means. Predict takes a row of parameter values
// for each point, and is called concurrently. A NaN is a failure.
type Model struct {
	Observables []string
	Predict     func(points *mat.Dense) (*mat.Dense, error)
}

// Direct returns the outputs of a model that names its observables.
func Direct(m calibrate.Model) Model {
	return Model{m.Observables, func(points *mat.Dense) (*mat.Dense, error) {
		y := mat.NewDense(points.RawMatrix().Rows, len(m.Observables), nil)
		return y, m.Predict(y, points)
	}}
}

// Emulated returns an emulator's fast predictions of some of its observables, or of all if none is named.
func Emulated(e emulator.Emulator, observables []string) Model {
	basis := e.Basis()
	if observables == nil {
		observables = basis.Observables
	}
	place := lists.Places(basis.Observables)
	columns := lists.Map(observables, func(name string) int { return place[name] })
	return Model{observables, func(points *mat.Dense) (*mat.Dense, error) {
		n := points.RawMatrix().Rows
		z, y := mat.NewDense(n, basis.Vectors.RawMatrix().Rows, nil), mat.NewDense(n, len(columns), nil)
		e.Sketch(emulator.Moments{Mean: z}, e.Space().ToUnit(points))
		transformed := linalg.Mul(z, basis.Vectors)
		for i := range n {
			from, to := transformed.RawRowView(i), y.RawRowView(i)
			for k, j := range columns {
				to[k] = basis.Transforms[j].Invert(basis.Centre[j] + from[j])
			}
		}
		return y, nil
	}}
}

// Over returns the model as a function of the prior's free parameters, with a prefix on
// its observables. The model's own arguments are those of the parameters that have a
// range and are not controls. Rename maps their names to the prior's, where they differ.
func (m Model) Over(prior *calibrate.Prior, parameters []calibrate.Parameter, rename map[string]string, prefix string) Model {
	free := lists.Places(prior.Names())
	ranged := slices.DeleteFunc(slices.Clone(parameters), func(p calibrate.Parameter) bool { return p.Range == nil || p.Control })
	return Model{lists.Map(m.Observables, func(name string) string { return prefix + name }), func(points *mat.Dense) (*mat.Dense, error) {
		n := points.RawMatrix().Rows
		x := mat.NewDense(n, len(ranged), nil)
		for j, p := range ranged {
			if p.Fixed != nil {
				x.SetCol(j, slices.Repeat([]float64{*p.Fixed}, n))
			} else {
				x.SetCol(j, mat.Col(nil, free[cmp.Or(rename[p.Name], p.Name)], points))
			}
		}
		return m.Predict(x)
	}}
}
