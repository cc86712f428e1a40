package curve

import (
	"math"

	"gonum.org/v1/gonum/floats"
	quadrature "gonum.org/v1/gonum/integrate"
)

// Reductions turn a curve, with ascending x, into a number.
var Reductions = map[string]func(x, y []float64) float64{
	"integral": quadrature.Trapezoidal,
	"mean":     func(x, y []float64) float64 { return quadrature.Trapezoidal(x, y) / (x[len(x)-1] - x[0]) },
	"max":      func(x, y []float64) float64 { _, value := extremum(x, y, floats.MaxIdx(y)); return value },
	"min":      func(x, y []float64) float64 { _, value := extremum(x, y, floats.MinIdx(y)); return value },
	"argmax":   func(x, y []float64) float64 { place, _ := extremum(x, y, floats.MaxIdx(y)); return place },
	"argmin":   func(x, y []float64) float64 { place, _ := extremum(x, y, floats.MinIdx(y)); return place },
}

// extremum refines the one at node i by the parabola through it and its neighbours. The node
// alone would pin the place of a peak to the grid, and hide its uncertainty.
func extremum(x, y []float64, i int) (place, value float64) {
	if math.IsNaN(floats.Sum(y)) {
		return math.NaN(), math.NaN()
	} else if i == 0 || i == len(x)-1 {
		return x[i], y[i]
	}
	left, right := (y[i]-y[i-1])/(x[i]-x[i-1]), (y[i+1]-y[i])/(x[i+1]-x[i])
	if right == 0 { // the edge of a plateau
		return x[i], y[i]
	}
	curvature := (right - left) / (x[i+1] - x[i-1])
	slope := left + curvature*(x[i]-x[i-1])
	return x[i] - slope/(2*curvature), y[i] - slope*slope/(4*curvature)
}
