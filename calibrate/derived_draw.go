package calibrate

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// series is the draws of a number, or of a curve at each x.
type series struct {
	x     []float64
	draws [][]float64
}

// reduced returns the operand's series, given that of its name.
func (s series) reduced(o Operand) series {
	if o.Reduction == "" {
		return s
	}
	values, y := make([]float64, len(s.draws[0])), make([]float64, len(s.x))
	for i := range values {
		for k := range y {
			y[k] = s.draws[k][i]
		}
		values[i] = curve.Reductions[o.Reduction](s.x, y)
	}
	return series{draws: [][]float64{values}}
}

// derivedDraws returns the draws of the wanted quantities, jointly with a prediction of some rows, whose columns come first.
func (p *Posterior) derivedDraws(ctx context.Context, all quantities, wanted []string, draws *mat.Dense, also Rows, what scope, seed uint64, predictors []Predictor) (map[string]series, *Prediction, error) {
	order, err := all.ordered(wanted)
	if err != nil {
		return nil, nil, err
	}
	uses := map[*quantity][]outputUse{}
	for _, q := range order {
		if uses[q], err = q.resolve(predictors); err != nil {
			return nil, nil, err
		}
		for _, use := range uses[q] {
			also = also.Join(use.rows)
		}
	}
	if len(predictors) == 1 {
		also.Systems = nil
	}
	prediction, err := p.predictRows(ctx, draws, also, what, seed, predictors)
	if err != nil {
		return nil, nil, err
	}
	next := len(also.Observables)
	for _, use := range slices.Concat(slices.Collect(maps.Values(uses))...) {
		next -= len(use.rows.Observables)
	}
	values := map[string]series{}
	for _, q := range order {
		operands := slices.Concat(q.parameters, q.derived)
		inputs := slices.Concat(
			lists.Map(q.parameters, func(o Operand) series { return series{draws: [][]float64{prediction.column(o.Name)}} }),
			lists.Map(q.derived, func(o Operand) series { return values[o.Name].reduced(o) }))
		for _, use := range uses[q] {
			own := series{use.rows.X, lists.Generate(len(use.rows.Observables), func(k int) []float64 { return mat.Col(nil, next+k, prediction.Simulator) })}
			operands, inputs, next = append(operands, use.Operand), append(inputs, own.reduced(use.Operand)), next+len(own.draws)
		}
		f, err := q.compile(operands)
		if err != nil {
			return nil, nil, err
		}
		values[q.name] = q.evaluate(f, inputs, linalg.Rows(draws))
	}
	return values, prediction, nil
}

// evaluate returns the formula at n draws of its inputs, each of which is a number or a curve at the quantity's own x.
func (q *quantity) evaluate(f *formula.Formula, inputs []series, n int) series {
	s := series{q.x, make([][]float64, max(1, len(q.x)))}
	parallel.Each(len(s.draws), func(k int) {
		arguments := mat.NewDense(n, len(inputs)+1, nil)
		for a, input := range inputs {
			arguments.SetCol(a, input.draws[min(k, len(input.draws)-1)])
		}
		if s.draws[k] = make([]float64, n); q.x != nil {
			arguments.SetCol(len(inputs), slices.Repeat(q.x[k:k+1], n))
		}
		f.EvalRows(s.draws[k], nil, arguments)
	})
	return s
}

// bands returns the band at each x, and the least share of the draws that is finite at any.
func (s series) bands() ([]Band, float64) {
	bands, defined := make([]Band, len(s.draws)), make([]float64, len(s.draws))
	parallel.Each(len(bands), func(k int) {
		good := numeric.KeepFinite(slices.Clone(s.draws[k]))
		bands[k], defined[k] = bandOf(good), float64(len(good))/float64(len(s.draws[k]))
	})
	return bands, slices.Min(defined)
}
