package emulator

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// PreferredTransforms forwards to [Screen].
func PreferredTransforms(runs Runs, o Options) ([]Transform, error) {
	s, err := Screen(context.Background(), runs, o)
	return s.Transforms, err
}

// CheckSize forwards to [Options.CheckSize].
func CheckSize(runs, parameters, observables int) error {
	return Options{}.CheckSize(runs, parameters, observables)
}

// Outlook holds the results of [Model.ComponentCovariance].
type Outlook struct {
	Covariance *mat.Dense
	Noise      float64
}

// Outlook forwards to [Model.ComponentCovariance].
func (m *Model) Outlook(c int, unit *mat.Dense) (o Outlook) {
	o.Covariance, o.Noise = m.ComponentCovariance(c, unit)
	return o
}
