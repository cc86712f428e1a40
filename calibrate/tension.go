package calibrate

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Tension tests one group of a term against what all the other data predict for
// it, given draws, as parameter values, from the posterior without that group.
//
// Given the other residuals, those of the group are e(θ) with a covariance C.
// The test is ēᵀ (C + Cov e)⁻¹ ē over the draws. It needs only products eᵀC⁻¹e′,
// which are those of all the residuals less those of the others.
func (p *Posterior) Tension(term int, group string, draws *mat.Dense) (ChiSquare, error) {
	b := p.terms[term]
	predicted, err := b.predictions(numeric.Thin(p.Working(draws), leverageDraws), 0)
	if err != nil {
		return ChiSquare{}, err
	}
	if len(predicted.observables) == 0 {
		return ChiSquare{}, ErrNoPrediction
	}
	c := b.compare(predicted, false)
	for _, s := range c.scatter {
		floats.Scale(1/math.Sqrt(float64(len(c.scatter))), s)
	}
	vectors := stack(append(c.scatter, c.residual))
	products := func(members []int) (*mat.Dense, error) {
		if len(members) == 0 {
			return mat.NewDense(rows(vectors), rows(vectors), nil), nil
		}
		w, err := c.total.subset(members).whitener()
		if err != nil {
			return nil, err
		}
		white := stack(pickColumns(vectors, members))
		w.applyRows(white)
		return gram(white), nil
	}
	all := lists.Indices(len(b.columns))
	others := slices.DeleteFunc(slices.Clone(all), func(i int) bool { return b.data.groups[i] == group })
	g, errAll := products(all)
	rest, errRest := products(others)
	if err := errors.Join(errAll, errRest); err != nil {
		return ChiSquare{}, err
	}
	// By Woodbury's identity, the last pivot of I + G is one more than the test.
	// A factor that fails has a prediction too vague for any tension.
	g.Sub(g, rest)
	addIdentity(g)
	test := ChiSquare{DOF: float64(len(all) - len(others))}
	if last := rows(g) - 1; linalg.FactorLower(g) < 0 {
		test.Chi2 = max(0, g.At(last, last)*g.At(last, last)-1)
	}
	test.P = distuv.ChiSquared{K: test.DOF}.Survival(test.Chi2)
	return test, nil
}
