// Adaptive counts the simulator runs that adaptive waves save.
//
// For each problem and seed it makes an adaptive design, and measures its
// posterior's distance from the exact one. It then finds the size of a one-shot
// Latin hypercube that comes as close, and prints the ratio of the runs. With -coarse
// the adaptive design also has a cheap model, whose runs count by their cost.
package main

import (
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/internal/parallel"
)

func main() {
	name := flag.String("problem", "", "two-modes, noisy-peak or two-peaks (default all)")
	seeds := flag.Uint("seeds", 5, "the number of seeds")
	doublings := flag.Uint("doublings", 2, "the largest Latin hypercube has 2^doublings times the adaptive runs")
	coarse := flag.Bool("coarse", false, "let a coarse model help, which is 20 times cheaper")
	flag.Parse()
	adapt := (*trial).adapt
	if *coarse {
		adapt = (*trial).adaptWithCoarse
	}
	for _, p := range problems {
		if *name == "" || *name == p.name {
			measure(p, adapt, max(1, int(*seeds)), int(*doublings))
		}
	}
}

func measure(p problem, adapt func(*trial) adaptive.Analysis, seeds, doublings int) {
	ratios := make([]float64, seeds)
	parallel.Each(seeds, func(i int) {
		t := newTrial(p, uint64(i+1))
		a := adapt(t)
		runs, reached := cost(a), t.distance(a)
		var distances []float64
		for size := runs << doublings; size >= runs; size /= 2 {
			if distances = append(distances, t.distance(t.oneShot(size))); distances[len(distances)-1] > reached {
				break
			}
		}
		ratios[i] = math.Exp2(halvings(reached, distances) - float64(doublings))
		fmt.Printf("%s, seed %d: ratio %.2f; distance %.3f at the cost of %d adaptive runs (%d main), %.3f from %d at once and its halves; "+
			"%d of %d 90%% intervals hold the truth (exact posterior: %d)\n",
			p.name, t.seed, ratios[i], reached, runs, a.Runs.RawMatrix().Rows, distances, runs<<doublings, t.covered(a), p.parameters, t.covered(t.exact))
	})
	slices.Sort(ratios)
	fmt.Printf("%s: median ratio %.2f\n\n", p.name, (ratios[(seeds-1)/2]+ratios[seeds/2])/2)
}

// halvings interpolates, as a power law, where the distances of designs that halve
// in size rise to the one reached. It stays within the sizes that were tried.
func halvings(reached float64, distances []float64) float64 {
	last := len(distances) - 1
	if last == 0 || distances[last] <= reached {
		return float64(last)
	}
	return float64(last) - math.Log(distances[last]/reached)/math.Log(distances[last]/distances[last-1])
}
