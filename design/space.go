package design

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Range is the interval over which one parameter is designed and emulated.
type Range struct {
	Name      string
	Low, High float64
	// Log makes the unit coordinate linear in the logarithm of the value.
	Log bool
}

// ToUnit maps Low to 0 and High to 1. Values outside the range map outside [0, 1].
func (r Range) ToUnit(value float64) float64 {
	if r.Log {
		return math.Log(value/r.Low) / math.Log(r.High/r.Low)
	}
	return (value - r.Low) / (r.High - r.Low)
}

// FromUnit is the inverse of [Range.ToUnit].
func (r Range) FromUnit(u float64) float64 {
	if r.Log {
		return r.Low * math.Exp(u*math.Log(r.High/r.Low))
	}
	return r.Low + u*(r.High-r.Low)
}

// Space is a box of parameters. A set of points in it is a matrix with one row
// per point and one column per range.
type Space []Range

// Names lists the parameters in column order.
func (s Space) Names() []string {
	names := make([]string, len(s))
	for i, r := range s {
		names[i] = r.Name
	}
	return names
}

// ToUnit returns the points in unit coordinates.
func (s Space) ToUnit(points mat.Matrix) *mat.Dense {
	var unit mat.Dense
	unit.Apply(func(_, j int, v float64) float64 { return s[j].ToUnit(v) }, points)
	return &unit
}

// FromUnit returns the parameter values of points given in unit coordinates.
func (s Space) FromUnit(unit mat.Matrix) *mat.Dense {
	var points mat.Dense
	points.Apply(func(_, j int, u float64) float64 { return s[j].FromUnit(u) }, unit)
	return &points
}
