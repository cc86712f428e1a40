package heavyion

import (
	"math"
	"sync"
)

// quantiles is fine enough that the last step, which spans the far tail, holds
// one nucleon in 80 nuclei.
const quantiles = 1 << 14

// radii holds the quantiles of the density r² / (1 + e^((r − R)/a)).
var radii = sync.OnceValue(func() *[quantiles + 1]float64 {
	const steps = 4000
	const step = maxRadius / steps
	var cumulative [steps + 1]float64
	for i := range steps {
		r := (float64(i) + 0.5) * step
		cumulative[i+1] = cumulative[i] + r*r/(1+math.Exp((r-leadRadius)/leadSurface))
	}
	var table [quantiles + 1]float64
	i := 0
	for q := range table {
		target := cumulative[steps] * float64(q) / quantiles
		for i < steps-1 && cumulative[i+1] < target {
			i++
		}
		table[q] = step * (float64(i) + (target-cumulative[i])/(cumulative[i+1]-cumulative[i]))
	}
	return &table
})

// woodsSaxonRadius maps a uniform number in [0, 1) to a nucleon's radius.
func woodsSaxonRadius(u float64) float64 { return interpolate(radii()[:], u) }

// interpolate reads a table of a function at equal steps over [0, 1].
func interpolate(table []float64, u float64) float64 {
	position := u * float64(len(table)-1)
	i := min(int(position), len(table)-2)
	return table[i] + (position-float64(i))*(table[i+1]-table[i])
}
