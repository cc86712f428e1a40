package emulator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
)

// Emulator is what a likelihood needs of a trained emulator: k independent
// Gaussian components z(θ), and the [Basis] that turns them into observables.
// Its methods are safe for concurrent use, and
// give a point the same bits whatever batch it is in.
type Emulator interface {
	// Space returns the parameters, which define the unit coordinates.
	Space() design.Space
	// Basis returns the map from components to observables. It must not be modified.
	Basis() *Basis
	// Components fills the non-nil fields of dst for the points, one per row,
	// in unit coordinates. Batches of 16 points or a multiple run fastest.
	Components(dst Moments, unit *mat.Dense)
	// Sketch approximates Mean and MeanGrad, for proposals. It is several times
	// faster than Components, and its error is well below the predictive sd.
	Sketch(dst Moments, unit *mat.Dense)
}

// Moments receives the components' predictions, with gradients along the unit
// coordinates. The variance is that of the simulator's mean: it holds
// unexplained scatter, and no declared run noise.
type Moments = gp.Moments

// Basis maps k components z to m observables y through
//
//	g(y) = Centre + Vectorsᵀ z + ε,   Cov ε = Droppedᵀ Dropped + diag(Residual),
//
// where g applies each observable's transform and ε is what the components
// leave out, less declared run noise.
type Basis struct {
	Observables []string
	Transforms  []Transform // m
	Centre      []float64   // m
	Vectors     *mat.Dense  // k × m, k ≥ 1; the rows may be linearly dependent
	// Certain counts the last components, whose variance is always zero.
	Certain  int
	Dropped  *mat.Dense // r × m, or nil
	Residual []float64  // m
	// Scatter counts the last components, and ScatterResidual is the part of Residual, that
	// stand for the scatter of [OneRun] and are no error of the emulator. It is nil for the mean.
	Scatter         int
	ScatterResidual []float64
	// Low and High are each observable's extremes over the runs, in its own units.
	// On a curve that a network emulates they are those of the whole curve.
	Low, High []float64
	// Interpolation is the error, in the same units, with which the runs were brought
	// to the observables' grid, or nil. It is not part of ε until a [View] makes it so.
	Interpolation []float64
}
