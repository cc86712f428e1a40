package emulator

import "math"

// Transform is the map g(y) = y^Power/Power of one positive observable, or
// the logarithm at Power 0. Power 1 leaves the observable as it is, whatever its sign.
type Transform struct{ Power float64 }

// The transforms that have a name.
var (
	Identity = Transform{Power: 1}
	Log      = Transform{Power: 0}
)

// Apply returns g(y).
func (t Transform) Apply(y float64) float64 {
	switch t {
	case Identity:
		return y
	case Log:
		return math.Log(y)
	}
	return math.Pow(y, t.Power) / t.Power
}

// Invert returns the y for which g(y) = z, or the nearest that exists.
func (t Transform) Invert(z float64) float64 {
	switch t {
	case Identity:
		return z
	case Log:
		return math.Exp(z)
	}
	return math.Pow(max(0, z*t.Power), 1/t.Power)
}

// Slope returns g′(y), which carries a small error on y through the transform.
func (t Transform) Slope(y float64) float64 {
	if t == Identity {
		return 1
	}
	return math.Pow(y, t.Power-1)
}
