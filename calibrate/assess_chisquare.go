package calibrate

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// scatterDraws is the number of draws that count the effective parameters.
const scatterDraws = 128

// comparison is the Gaussian approximation of a term's residuals at the posterior.
type comparison struct {
	mean, residual []float64
	// scatter holds some draws' predictions less the mean.
	scatter [][]float64
	// total is the likelihood's covariance, and exact the same without the emulator's error.
	// The two variances are the total's parts.
	total, exact   covariance.Matrix
	data, emulator []float64
}

// compare averages the predictions. If they are simulations, their scatter adds to the
// data's errors. Otherwise it measures the effective number of parameters.
func (b *boundTerm) compare(p *predictions, simulated bool) *comparison {
	d, m := b.data, len(b.columns)
	y := linalg.Stack(p.mean)
	c := &comparison{mean: linalg.ColumnMeans(y), total: d.covariance(p.sizes)}
	c.residual = floats.SubTo(make([]float64, m), d.values, c.mean)
	if d.counts {
		for i, n := range d.values {
			lambda := max(c.mean[i], likelihood.LeastCount)
			c.total.Diagonal[i], c.residual[i] = lambda, likelihood.CountResidual(n, lambda)
		}
	}
	if simulated {
		for i := range m {
			c.total.Diagonal[i] += stat.PopVariance(mat.Col(nil, i, y), nil)
		}
	} else {
		some := numeric.Thin(y, scatterDraws)
		for n := range linalg.Rows(some) {
			c.scatter = append(c.scatter, floats.SubTo(make([]float64, m), some.RawRowView(n), c.mean))
		}
	}
	own, _ := b.forward.Covariance(p.variance)
	ofRun := b.forward.Scatter(p.variance) // no fault of the emulator, so it counts with the data's errors
	c.total, c.exact = c.total.Plus(own), c.total.Plus(ofRun)
	c.data, c.emulator = c.exact.Variances(), own.Variances()
	for i, v := range ofRun.Variances() {
		c.emulator[i] = max(0, c.emulator[i]-v)
	}
	return c
}

// chiSquare tests some of the observables. Their effective number of
// parameters is tr(Σ⁻¹ Cov η), with η the prediction over the posterior.
func (c *comparison) chiSquare(members []int) (ChiSquare, error) {
	w, err := c.total.Subset(members).Whitener()
	if err != nil {
		return ChiSquare{}, err
	}
	vectors := [][]float64{lists.Pick(c.residual, members)}
	for _, s := range c.scatter {
		vectors = append(vectors, lists.Pick(s, members))
	}
	white := linalg.Stack(vectors)
	w.ApplyRows(white)
	square := func(n int) float64 { return floats.Dot(white.RawRowView(n), white.RawRowView(n)) }
	test := ChiSquare{Chi2: square(0), DOF: float64(len(members))}
	for n := range c.scatter {
		test.DOF -= square(n+1) / float64(len(c.scatter))
	}
	test.DOF = max(test.DOF, 1)
	test.P = distuv.ChiSquared{K: test.DOF}.Survival(test.Chi2)
	return test, nil
}

// chiSquares tests all the data together, and each group by itself.
func (c *comparison) chiSquares(d *Data) (ChiSquare, []GroupFit, error) {
	names, sets := lists.Partition(lists.Pick(d.groups, d.place))
	if len(names) > 1 {
		names, sets = append(names, ""), append(sets, lists.Indices(len(d.values)))
	}
	tests := make([]GroupFit, len(sets))
	err := parallel.Try(context.Background(), len(sets), func(g int) (err error) {
		tests[g].Name = names[g]
		tests[g].ChiSquare, err = c.chiSquare(slices.Sorted(slices.Values(lists.Pick(d.place, sets[g]))))
		return err
	})
	return tests[len(tests)-1].ChiSquare, tests[:max(1, len(tests)-1)], err
}

// Tension tests one group of a term against what all the other data predict for
// it, given draws, as parameter values, from the posterior without that group.
//
// Given the other residuals, those of the group are e(θ) with a covariance C.
// The test is ēᵀ (C + Cov e)⁻¹ ē over the draws. It needs only products eᵀC⁻¹e′,
// which are those of all the residuals less those of the others.
func (p *Posterior) Tension(term int, group string, draws *mat.Dense) (ChiSquare, error) {
	b := p.terms[term]
	predicted, err := b.predictions(numeric.Thin(p.Working(draws), scatterDraws), 0)
	if err != nil {
		return ChiSquare{}, err
	}
	if len(predicted.mean) == 0 {
		return ChiSquare{}, ErrNoPrediction
	}
	c := b.compare(predicted, false)
	for _, s := range c.scatter {
		floats.Scale(1/math.Sqrt(float64(len(c.scatter))), s)
	}
	vectors := linalg.Stack(append(c.scatter, c.residual))
	products := func(members []int) (*mat.Dense, error) {
		if len(members) == 0 {
			return mat.NewDense(linalg.Rows(vectors), linalg.Rows(vectors), nil), nil
		}
		w, err := c.total.Subset(members).Whitener()
		if err != nil {
			return nil, err
		}
		white := linalg.PickColumns(vectors, members)
		w.ApplyRows(white)
		return linalg.Mul(white, white.T()), nil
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
	linalg.AddIdentity(g)
	test := ChiSquare{DOF: float64(len(all) - len(others))}
	if last := linalg.Rows(g) - 1; linalg.FactorLower(g) < 0 {
		test.Chi2 = max(0, g.At(last, last)*g.At(last, last)-1)
	}
	test.P = distuv.ChiSquared{K: test.DOF}.Survival(test.Chi2)
	return test, nil
}
