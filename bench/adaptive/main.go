// Adaptive counts the simulator runs that adaptive waves save.
//
// For each problem and seed it makes an adaptive design, and measures its
// posterior's distance from the exact one. It then doubles a one-shot Latin
// hypercube until that comes as close, and prints the ratio of the runs.
package main

import (
	"flag"
	"fmt"
	"math"
	"slices"
)

func main() {
	name := flag.String("problem", "", "two-modes, noisy-peak or two-peaks (default all)")
	seeds := flag.Int("seeds", 5, "the number of seeds")
	doublings := flag.Int("doublings", 2, "how often the Latin hypercube may double")
	flag.Parse()
	for _, p := range problems {
		if *name == "" || *name == p.name {
			measure(p, *seeds, *doublings)
		}
	}
}

func measure(p problem, seeds, doublings int) {
	var ratios []float64
	var covered, coveredExactly int
	for seed := range seeds {
		t := newTrial(p, uint64(seed+1))
		a := t.adapt()
		runs, reached := a.Runs.RawMatrix().Rows, t.distance(a)
		covered, coveredExactly = covered+t.covered(a), coveredExactly+t.covered(t.exact)
		distances := []float64{t.distance(t.oneShot(runs))}
		for i := 1; i <= doublings && distances[i-1] > reached; i++ {
			distances = append(distances, t.distance(t.oneShot(runs<<i)))
		}
		ratios = append(ratios, ratio(reached, distances))
		fmt.Printf("%s, seed %d: distance %.3f from %d adaptive runs, %.3f from 1, 2, 4… times as many at once; ratio %.2f\n",
			p.name, t.seed, reached, runs, distances, ratios[seed])
	}
	slices.Sort(ratios)
	fmt.Printf("%s: median ratio %.2f; of %d 90%% intervals, %d hold the truth (exact posterior: %d)\n\n",
		p.name, (ratios[(seeds-1)/2]+ratios[seeds/2])/2, seeds*p.parameters, covered, coveredExactly)
}

// ratio interpolates, as a power law, where the distances of designs that double
// in size fall to the one reached. It stays within the sizes that were tried.
func ratio(reached float64, distances []float64) float64 {
	last := len(distances) - 1
	doublings := float64(last)
	if last > 0 && distances[last] < reached {
		doublings -= math.Log(reached/distances[last]) / math.Log(distances[last-1]/distances[last])
	}
	return math.Exp2(-doublings)
}
