package builtin

import (
	"context"
	"errors"

	"github.com/emucal/emucal/plugins"
)

// heatPulse is the flash method of Parker and others (1961). A short pulse heats the front of
// a slab, and the curve `rise` is the temperature rise of its back, in K, against time in s:
//
//	∂T/∂t = diffusivity ∂²T/∂z²,   diffusivity ∂T/∂n = −loss·T on both faces.
//
// Lengths are in mm. The explicit scheme ties its step to the diffusivity and
// the thickness, so each run has a grid of times of its own.
func heatPulse() plugins.Model {
	return plugins.Model{
		Parameters: []string{"diffusivity", "loss", "thickness"},
		Curves:     []string{"rise"},
		Version:    "1",
		Run: func(_ context.Context, p map[string]float64, _ uint64) (plugins.Result, error) {
			rise, err := flash(p["diffusivity"], p["loss"], p["thickness"])
			return plugins.Result{Curves: []plugins.Curve{rise}}, err
		},
	}
}

func flash(diffusivity, loss, thickness float64) (plugins.Curve, error) {
	const (
		pulse, duration = 10.0, 4.0 // the absorbed energy over the heat capacity in K mm, and s
		cells           = 24
		fourier         = 1.0 / 6 // diffusivity·dt/dz², at which the scheme's leading errors cancel
		stepsPerOutput  = 20
		mostSteps       = 1e7
	)
	dz := thickness / cells
	dt, biot := fourier*dz*dz/diffusivity, loss*dz/diffusivity
	rise := plugins.Curve{Name: "rise", X: []float64{0}, Values: []float64{0}}
	if !(dz > 0 && dt > duration/mostSteps && biot >= 0 && biot < 1) {
		return rise, errors.New("the scheme needs a positive diffusivity and thickness, a loss of 0 to 24·diffusivity/thickness, and at most 10⁷ steps")
	}
	var now, next [cells + 1]float64
	now[0] = pulse / (dz / 2) // a node on a face stands for half a cell
	for step := 1; rise.X[len(rise.X)-1] < duration; step++ {
		for i := 1; i < cells; i++ {
			next[i] = now[i] + fourier*(now[i-1]-2*now[i]+now[i+1])
		}
		next[0] = now[0] + 2*fourier*(now[1]-(1+biot)*now[0])
		next[cells] = now[cells] + 2*fourier*(now[cells-1]-(1+biot)*now[cells])
		if now = next; step%stepsPerOutput == 0 {
			rise.X, rise.Values = append(rise.X, float64(step)*dt), append(rise.Values, now[cells])
		}
	}
	return rise, nil
}
