package builtin

import (
	"context"

	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/plugins"
)

// linear is the teaching case of the JETSCAPE summer school: a flow coefficient
// that falls with the viscosity theta, y = max(0, 0.12 − 0.25 θ + noise).
func linear() plugins.Model {
	const intercept, slope, noise = 0.12, -0.25, 0.01
	return plugins.Model{
		Parameters:  []string{"theta"},
		Observables: []string{"y"},
		Version:     "1",
		Run: func(_ context.Context, parameters map[string]float64, seed uint64) (plugins.Result, error) {
			y := intercept + slope*parameters["theta"] + noise*rng.New(seed, "linear").NormFloat64()
			return plugins.Result{Values: []float64{max(0, y)}, Errors: []float64{noise}}, nil
		},
	}
}
