package main

import (
	"math"
	"math/rand/v2"
)

// problem is a simulator on the unit cube, with a measurement of each of its observables.
type problem struct {
	name                    string
	parameters, observables int
	// sigma is the measurements' error, and noise that of a run.
	sigma, noise float64
	// waves are the runs of the first Latin hypercube and of each adaptive wave.
	waves []int
	// model returns the observable at t, which runs from 0 to 1 over the observables.
	model func(u []float64, t float64) float64
	// coarse is the model as a solver of low resolution gives it, wrong by several of the measurements' errors.
	coarse func(u []float64, t float64) float64
}

// With the coarse model, which costs coarseCost of a run, a design begins with these runs of each
// for every parameter. Its waves then cost as much as so many runs.
const coarseCost, firstRuns, firstCoarseRuns = 0.05, 1, 15

var coarseWaves = []int{3, 3, 3}

func bump(t, centre, width float64) float64 {
	return math.Exp(-(t - centre) * (t - centre) / (2 * width * width))
}

// blurred is a bump seen at a resolution, with its area kept.
func blurred(t, centre, width, resolution float64) float64 {
	return bump(t, centre, math.Hypot(width, resolution)) * width / math.Hypot(width, resolution)
}

var problems = []problem{
	{
		// The frequency depends on (u₀ − ½)², so the two modes are mirror images.
		name: "two-modes", parameters: 3, observables: 10, sigma: 0.02, waves: []int{20, 10, 10, 10},
		model: func(u []float64, t float64) float64 {
			return math.Exp(-2*u[1]*t) * math.Cos((3+24*(u[0]-0.5)*(u[0]-0.5))*t+2*u[2])
		},
		// Numerical dispersion and damping, which both grow with the frequency.
		coarse: func(u []float64, t float64) float64 {
			frequency := 3 + 24*(u[0]-0.5)*(u[0]-0.5)
			return math.Exp(-(2*u[1]+0.004*frequency*frequency)*t) * math.Cos(frequency*(1-0.0004*frequency*frequency)*t+2*u[2])
		},
	},
	{
		// A peak of unknown height, place and width on a falling background.
		name: "noisy-peak", parameters: 4, observables: 12, sigma: 0.02, noise: 0.02, waves: []int{30, 10, 10, 10},
		model: func(u []float64, t float64) float64 {
			return (0.5+u[0])*bump(t, 0.2+0.6*u[1], 0.08+0.12*u[2]) + math.Exp(-(0.5+3*u[3])*t)
		},
		coarse: func(u []float64, t float64) float64 {
			return (0.5+u[0])*blurred(t, 0.2+0.6*u[1], 0.08+0.12*u[2], 0.06) + math.Pow(1+(0.5+3*u[3])/10, -10*t)
		},
	},
	{
		name: "two-peaks", parameters: 6, observables: 14, sigma: 0.02, waves: []int{40, 15, 15},
		model: func(u []float64, t float64) float64 {
			return (0.5+u[0])*bump(t, 0.15+0.25*u[1], 0.06+0.06*u[2]) + (0.5+u[3])*bump(t, 0.6+0.25*u[4], 0.06+0.06*u[5])
		},
		coarse: func(u []float64, t float64) float64 {
			return (0.5+u[0])*blurred(t, 0.15+0.25*u[1], 0.06+0.06*u[2], 0.04) + (0.5+u[3])*blurred(t, 0.6+0.25*u[4], 0.06+0.06*u[5], 0.04)
		},
	},
}

// observe stores the observables at u in y, with normal errors of the given sd.
func (p problem) observe(y, u []float64, sd float64, random *rand.Rand) {
	for j := range y {
		if y[j] = p.model(u, float64(j)/float64(len(y)-1)); sd > 0 {
			y[j] += sd * random.NormFloat64()
		}
	}
}
