package emulator

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// rows are requests, told apart by output and by setting.
type rows struct {
	outputs  []string
	settings [][]float64 // in unit coordinates
	// output and setting give each row's.
	output, setting []int
	// Each output is on a curve, counted from 1, at an x in units of that curve's span, or on curve 0 by itself.
	curve []int
	x     []float64
}

func newRows(r Requests, controls design.Space) *rows {
	t := &rows{outputs: r.DistinctOutputs()}
	place := lists.Places(t.outputs)
	t.output = lists.Map(r.Outputs, func(name string) int { return place[name] })
	t.settings, t.setting = r.Settings()
	for _, setting := range t.settings {
		for a, value := range setting {
			setting[a] = controls[a].ToUnit(value)
		}
	}
	t.curve, t.x = make([]int, len(t.outputs)), make([]float64, len(t.outputs))
	for c, points := range curve.Find(t.outputs) {
		span := cmp.Or(slices.Max(points.X)-slices.Min(points.X), 1)
		for a, o := range points.Places {
			t.curve[o], t.x[o] = c+1, points.X[a]/span
		}
	}
	return t
}

// unknownCorrelation is that of an error of which only the size is known, at a distance
// in unit coordinates. Taken as independent it would average away, and taken as smooth it
// would cancel in differences. So three lengths share it, and each allows for a third.
func unknownCorrelation(distance float64) float64 {
	return (math.Exp(-distance) + math.Exp(-10*distance) + math.Exp(-100*distance)) / 3
}

// acrossSettings returns the [unknownCorrelation] of each setting with setting s.
func (t *rows) acrossSettings(s int) []float64 {
	return lists.Map(t.settings, func(other []float64) float64 { return unknownCorrelation(floats.Distance(other, t.settings[s], 2)) })
}

// addBias adds column j of the covariance of errors with these sizes, which are correlated along each curve and between settings.
func (t *rows) addBias(dst, sd []float64, j int) {
	o, along := t.output[j], make([]float64, len(t.outputs))
	for other := range along {
		if other == o || t.curve[o] > 0 && t.curve[other] == t.curve[o] {
			along[other] = unknownCorrelation(math.Abs(t.x[other] - t.x[o]))
		}
	}
	across := t.acrossSettings(t.setting[j])
	for i := range dst {
		dst[i] += sd[i] * sd[j] * along[t.output[i]] * across[t.setting[i]]
	}
}

// lowRank returns a factor, or nil, that holds the leading part of a covariance between the rows, and overwrites
// its diagonal with the rest. Each row's variance counts in units of its own scale.
func lowRank(diagonal, scale []float64, column func(dst []float64, j int)) *mat.Dense {
	vectors, _ := linalg.PivotedCholesky(diagonal, lists.Map(scale, inverseOrZero), column, mostFixedDirections, viewTolerance*float64(len(scale)))
	if vectors == nil {
		return nil
	}
	return linalg.Stack(vectors)
}

// Bias returns the covariance FactorᵀFactor + diag(residual) of errors of interpolation, given their
// size in each row. They are correlated as in a [View]. The factor may be nil.
func (r Requests) Bias(sd []float64) (factor *mat.Dense, residual []float64) {
	t := newRows(r, lists.Map(r.Controls, func(c Control) design.Range {
		low := slices.Min(c.Values)
		return design.Range{Low: low, High: low + cmp.Or(slices.Max(c.Values)-low, 1+math.Abs(low))}
	}))
	residual = floats.MulTo(make([]float64, len(sd)), sd, sd)
	return lowRank(residual, slices.Clone(residual), func(dst []float64, j int) { t.addBias(dst, sd, j) }), residual
}
