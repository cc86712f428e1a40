package emulator

import "gonum.org/v1/gonum/mat"

// Outlook says what further runs could teach about one component, at some points.
type Outlook struct {
	// Covariance is the part of the component's uncertainty that runs can remove.
	Covariance *mat.Dense
	// Noise is the variance of one further run: the scatter that the process
	// leaves unexplained, and the median of what the runs so far declared.
	Noise float64
}

// Outlook returns that of component c at the points, given in unit coordinates.
func (m *Model) Outlook(c int, unit *mat.Dense) Outlook {
	t := m.components[c]
	o := Outlook{Covariance: t.process.Covariance(m.inputs.of(unit)), Noise: t.Noise}
	if declared := m.reduction.scoreNoise; declared != nil {
		o.Noise += quantile(0.5, mat.Col(nil, t.Index, declared))
	}
	o.Covariance.Scale(t.Inflation, o.Covariance)
	o.Noise *= t.Inflation
	return o
}
