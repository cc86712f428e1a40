package emulator

import "gonum.org/v1/gonum/mat"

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
