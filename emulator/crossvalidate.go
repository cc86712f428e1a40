package emulator

import "github.com/emucal/emucal/gp"

// crossValidate scores the process on leave-one-out predictions, and finds the
// inflation of its variance under which their standardised residuals have unit
// variance. Those residuals flatter it, since its parameters were fitted to the same runs.
func (t *componentGP) crossValidate(data gp.Data, parameters int) {
	t.mean, t.variance = t.process.LeaveOneOut()
	noise := data.Noise
	if noise == nil {
		noise = make([]float64, len(data.Y))
	}
	// Each run counts by its precision, so that the noisy ones do not drown the others.
	var weights, excess, claimed float64
	for i, y := range data.Y {
		residual, total := y-t.mean[i], t.variance[i]+noise[i]
		weight := 1 / (total + weightFloor)
		weights += weight
		t.unexplained += weight * (residual*residual - noise[i])
		t.signal += weight * ((y-t.Mean)*(y-t.Mean) - noise[i])
		excess += (residual*residual - noise[i]) * t.variance[i] / (total * total)
		claimed += t.variance[i] * t.variance[i] / (total * total)
	}
	t.unexplained, t.signal = max(0, t.unexplained/weights), t.signal/weights
	t.Inflation = max(minInflation, (excess+inflationPriorRuns)/(claimed+inflationPriorRuns)) * optimism(parameters, len(data.Y))
}

// optimism is Akaike's factor (n + p)/(n − p), by which the squared error on new
// runs exceeds that on the n runs to which p parameters were fitted.
func optimism(parameters, runs int) float64 {
	n := float64(runs)
	p := min(float64(parameters), maxParameterShare*n)
	return (n + p) / (n - p)
}
