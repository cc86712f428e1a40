package trust

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// An experiment measures the observables, given their true values.
type experiment interface {
	measure(truth []float64, src *rand.Rand) measurement
}

// A measurement is one outcome of an experiment, with the error model that describes it.
type measurement struct {
	// columns go into the data table, after each observable's name, group and x.
	columns []column
	// settings are the keys of the workflow's data section, other than file.
	settings string
	// logLikelihood is exact, up to a constant.
	logLikelihood func(expected []float64) float64
}

// gaussian has independent errors, absolute and relative to the true value, which add in
// quadrature. A shared error scales all values together, and is quoted in percent.
type gaussian struct{ absolute, relative, shared float64 }

func (g gaussian) measure(truth []float64, src *rand.Rand) measurement {
	values, sd := make([]float64, len(truth)), make([]float64, len(truth))
	scale := 1 + g.shared*src.NormFloat64()
	for i, y := range truth {
		sd[i] = math.Hypot(g.absolute, g.relative*y)
		values[i] = scale*y + sd[i]*src.NormFloat64()
	}
	m := measurement{columns: []column{numbers("value", values), numbers("stat", sd)}}
	if g.shared > 0 {
		m.columns = append(m.columns, column{"sys_scale", func(int) string { return fmt.Sprintf("%.6g%%", 100*g.shared) }})
		m.settings = "systematics: {scale: {correlation: full, across: all}}"
	}
	// In units of sd, the residual r has the covariance I + vvᵀ, with v the shared error of the
	// expected values. So −2 ln L = rᵀr − (vᵀr)²/(1 + vᵀv) + ln(1 + vᵀv).
	m.logLikelihood = func(expected []float64) float64 {
		var rr, vr, vv float64
		for i, y := range expected {
			r, v := (values[i]-y)/sd[i], g.shared*y/sd[i]
			rr, vr, vv = rr+r*r, vr+v*r, vv+v*v
		}
		return -(rr - vr*vr/(1+vv) + math.Log1p(vv)) / 2
	}
	return m
}

// counting draws Poisson counts.
type counting struct{}

func (counting) measure(truth []float64, src *rand.Rand) measurement {
	counts := make([]float64, len(truth))
	for i, mean := range truth {
		counts[i] = distuv.Poisson{Lambda: mean, Src: src}.Rand()
	}
	return measurement{
		columns: []column{numbers("value", counts)}, settings: "likelihood: poisson",
		logLikelihood: func(expected []float64) (sum float64) {
			for i, mean := range expected {
				sum += counts[i]*math.Log(mean) - mean
			}
			return sum
		},
	}
}
