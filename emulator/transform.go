package emulator

import (
	"fmt"
	"math"
)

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

// moments returns the mean and sd of y when g(y) is normal. They are exact for
// the powers 1, ½ and 0, and right to second order in sd for any other.
func (t Transform) moments(mean, sd float64) (float64, float64) {
	switch t {
	case Identity:
		return mean, sd
	case Log:
		y := math.Exp(mean + sd*sd/2)
		return y, y * math.Sqrt(math.Expm1(sd*sd))
	}
	y := t.Invert(mean)
	linear := sd / t.Slope(y)
	quadratic := (1 - t.Power) * sd * sd * math.Pow(y, 1-2*t.Power)
	return y + quadratic/2, math.Sqrt(linear*linear + quadratic*quadratic/2)
}

// String names the transform.
func (t Transform) String() string {
	switch t {
	case Identity:
		return "none"
	case Log:
		return "log"
	}
	return fmt.Sprint("power ", t.Power)
}

// Transformable reports whether a measurement is precise enough for its
// observable to be emulated through a transform.
func Transformable(value, sigma float64) bool { return sigma <= maxRelativeError*value }
