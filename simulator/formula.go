package simulator

import (
	"context"
	"maps"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
)

// formulas is a model written in the workflow file.
type formulas struct {
	names    []string
	compiled []*formula.Formula
}

func openFormula(_ context.Context, config Config, setup Setup) (Simulator, error) {
	if len(config.Formula) == 0 {
		return nil, fault.Setting("simulator.formula", "is empty").WithFix(`Write it like {y: "a * exp(-b)"}.`)
	}
	f := &formulas{names: slices.Sorted(maps.Keys(config.Formula))}
	for _, name := range f.names {
		compiled, err := formula.Compile(config.Formula[name], setup.Parameters)
		if err != nil {
			return nil, fault.Setting("simulator.formula."+name, "%v", err)
		}
		f.compiled = append(f.compiled, compiled)
	}
	return f, nil
}

func (f *formulas) Observables() []string { return f.names }

func (f *formulas) Run(_ context.Context, point []float64, _ uint64) (Output, error) {
	values := make([]float64, len(f.compiled))
	for i, compiled := range f.compiled {
		values[i] = compiled.Eval(point)
	}
	return Output{Names: f.names, Values: values}, nil
}

func (*formulas) Close() error { return nil }
