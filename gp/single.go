package gp

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

// sketchTolerance is the error, in predictive sds, that is too small to matter to a proposal.
const sketchTolerance = 0.03

// inSingle returns the sum of the weighted correlations with the rows of x, in single precision.
func (g *GP) inSingle(x *mat.Dense, weights []float64) *predictor[float32] {
	p := &predictor[float32]{g, g.kernel.single(), newScaled[float32](x, g.scaled.centre, false), make([]float32, linalg.Padded(len(weights))), true}
	p.scaled.setRuns(x, g.hyper.Lengths)
	linalg.Convert(p.weights, weights)
	return p
}

// someRuns returns the inputs of the first few runs, where the process is at its most certain.
func (g *GP) someRuns() *mat.Dense {
	return linalg.RowRange(g.data.X, 0, min(lanes, len(g.residual)))
}

func (g *GP) atSomeRuns() Moments {
	n := linalg.Rows(g.someRuns())
	exact := Moments{Mean: mat.NewDense(n, 1, nil), Variance: mat.NewDense(n, 1, nil)}
	Set{g}.Predict(exact, g.someRuns())
	return exact
}

// rounded is a process's mean in single precision, with its error at some of the runs.
type rounded struct {
	*predictor[float32]
	meanSquare float64
	// hidden says that the process's own uncertainty hides that error.
	hidden bool
}

func (g *GP) singlePrecision() rounded {
	r, exact := rounded{predictor: g.inSingle(g.data.X, g.weights), hidden: true}, g.atSomeRuns()
	n := linalg.Rows(exact.Mean)
	means := mat.NewDense(n, 1, nil)
	r.means(Moments{Mean: means}, 0, g.someRuns(), new(workspace[float32]))
	for i := range n {
		miss := means.At(i, 0) - exact.Mean.At(i, 0)
		r.meanSquare += miss * miss / float64(n)
		r.hidden = r.hidden && math.Abs(miss) < sketchTolerance*math.Sqrt(exact.Variance.At(i, 0))
	}
	return r
}
