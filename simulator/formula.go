package simulator

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
)

// coordinate is the variable that makes a formula a curve, unless it is a parameter.
const coordinate = "x"

// formulas is a model written in the workflow file.
type formulas struct {
	names []string
	terms []term
}

// term is a formula for one observable: of the parameters, and then x.
type term struct {
	*formula.Formula
	x *float64 // nil unless it is a point of a curve
}

func openFormula(_ context.Context, config Config, setup Setup) (Simulator, error) {
	return newFormulas(config, setup)
}

// newFormulas gives a curve the points of config.X, or else those that are needed.
func newFormulas(config Config, setup Setup) (*formulas, error) {
	if len(config.Formula) == 0 {
		return nil, fault.Setting("simulator.formula", "is empty").WithFix(`Write it like {y: "a * exp(-b)"}.`)
	}
	variables := setup.Parameters
	if !slices.Contains(variables, coordinate) {
		variables = append(slices.Clone(variables), coordinate)
	}
	asked := setup.Needed
	f := &formulas{}
	for _, name := range slices.Sorted(maps.Keys(config.Formula)) {
		compiled, err := formula.Compile(config.Formula[name], variables)
		if err != nil {
			return nil, fault.Setting("simulator.formula."+name, "%v", err)
		}
		if !slices.Contains(compiled.Uses(), len(setup.Parameters)) {
			f.names, f.terms = append(f.names, name), append(f.terms, term{Formula: compiled})
			continue
		}
		if config.X != nil {
			asked = nil
			for _, x := range config.X.X() {
				asked = append(asked, curve.Name(name, x))
			}
		}
		before := len(f.names)
		for _, point := range slices.Compact(slices.Clone(asked)) {
			if group, x, ok := curve.Parse(point); ok && group == name {
				f.names, f.terms = append(f.names, point), append(f.terms, term{compiled, &x})
			}
		}
		if len(f.names) == before && (len(setup.Needed) == 0 || slices.Contains(setup.Needed, name)) {
			return nil, fault.Setting("simulator.formula."+name, "x is no parameter, so this is a curve, and nothing says at which x").
				WithFix("Give the data a `group` and an `x`, add x: {from: 0, to: 1, points: 101} beside `formula`, or list x among the parameters.")
		}
	}
	return f, nil
}

// neededPoints lists the points at which the data decide that formulas are evaluated.
func (c Config) neededPoints(setup Setup) (points []string) {
	for _, name := range setup.Needed {
		if group, _, ok := curve.Parse(name); ok && c.X == nil && c.Formula[group] != "" && c.Formula[name] == "" {
			points = append(points, name)
		}
	}
	return points
}

func (f *formulas) Observables() []string { return append([]string{}, f.names...) }

func (f *formulas) Run(_ context.Context, point []float64, _ uint64) (Output, error) {
	values := make([]float64, len(f.terms))
	evaluate(mat.NewDense(1, len(values), values), nil, f.terms, mat.NewDense(1, len(point), point))
	return Output{Names: f.names, Values: values}, nil
}

// evaluate fills a row of dst for each point, and one of jacobian unless that is nil.
func evaluate(dst, jacobian *mat.Dense, terms []term, points *mat.Dense) {
	n, d := points.Dims()
	variables, values := mat.NewDense(n, d+1, nil), make([]float64, n)
	variables.Copy(points)
	var gradients *mat.Dense
	if jacobian != nil {
		gradients = mat.NewDense(n, d+1, nil)
	}
	for j, t := range terms {
		for i := 0; t.x != nil && i < n; i++ {
			variables.RawRowView(i)[d] = *t.x
		}
		t.EvalRows(values, gradients, variables)
		for i, value := range values {
			if dst.RawRowView(i)[j] = value; jacobian != nil {
				copy(jacobian.RawRowView(i)[j*d:][:d], gradients.RawRowView(i))
			}
		}
	}
}

func (*formulas) Close() error { return nil }
