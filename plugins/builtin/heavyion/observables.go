package heavyion

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/plugins"
)

// observable is a quantity in one centrality class.
type observable struct {
	harmonic int // 0 for the multiplicity
	class
}

// class is a range of centrality: the percentage of the cross section that has
// more entropy.
type class struct{ from, to float64 }

var classes = []class{{0, 5}, {5, 10}, {10, 20}, {20, 30}, {30, 40}, {40, 50}, {50, 60}, {60, 70}}

// observables are those that ALICE published.
var observables = slices.Concat(inClasses(0, classes), inClasses(2, classes), inClasses(3, classes[:6]))

func inClasses(harmonic int, classes []class) []observable {
	list := make([]observable, len(classes))
	for i, c := range classes {
		list[i] = observable{harmonic, c}
	}
	return list
}

func (o observable) name() string {
	if o.harmonic == 0 {
		return fmt.Sprintf("dNch_deta[%v-%v]", o.from, o.to)
	}
	return fmt.Sprintf("v%d[%v-%v]", o.harmonic, o.from, o.to)
}

// perEvent returns each event's multiplicity, or its squared flow.
func perEvent(events []event, harmonic int, p parameters) []float64 {
	values := make([]float64, len(events))
	for i, e := range events {
		values[i] = p.norm * e.entropy
		if harmonic > 0 {
			ideal := p.kappa2 * e.eps2
			if harmonic == 3 {
				ideal = p.kappa3 * e.eps3
			}
			flow := ideal * math.Exp(-p.damping*float64(harmonic*harmonic)/math.Cbrt(values[i]))
			values[i] = flow * flow
		}
	}
	return values
}

// measure returns the observables. Their errors are the jackknife over batches,
// which takes in the uncertain borders of the classes too.
func measure(events []event, p parameters) plugins.Result {
	rank(events)
	all, without := centralities(events, -1), make([][]float64, batches)
	for batch := range without {
		without[batch] = centralities(events, batch)
	}
	values := map[int][]float64{0: perEvent(events, 0, p), 2: perEvent(events, 2, p), 3: perEvent(events, 3, p)}
	var result plugins.Result
	replicas := make([]float64, batches)
	for _, o := range observables {
		estimate := func(edges []float64) float64 {
			mean := o.mean(edges, values[o.harmonic])
			if o.harmonic > 0 {
				return math.Sqrt(mean)
			}
			return mean
		}
		for batch, edges := range without {
			replicas[batch] = estimate(edges)
		}
		result.Values = append(result.Values, estimate(all))
		result.Errors = append(result.Errors, math.Sqrt((batches-1)*stat.PopVariance(replicas, nil)))
	}
	return result
}

// rank sorts events from central to peripheral.
func rank(events []event) {
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(b.entropy, a.entropy) })
}

// centralities returns edges such that ranked event i covers the centralities
// from edges[i] to edges[i+1]. Those of the omitted batch cover none.
func centralities(events []event, omitted int) []float64 {
	edges := make([]float64, len(events)+1)
	for i, e := range events {
		if edges[i+1] = edges[i]; e.batch != omitted {
			edges[i+1] += e.weight
		}
	}
	for i := range edges {
		edges[i] *= 100 / edges[len(events)]
	}
	return edges
}

// mean averages over the class. An event on a border counts in part.
func (c class) mean(edges, values []float64) float64 {
	first, _ := slices.BinarySearch(edges, c.from)
	var sum float64
	for i := max(first-1, 0); i < len(values) && edges[i] < c.to; i++ {
		sum += values[i] * (min(edges[i+1], c.to) - max(edges[i], c.from))
	}
	return sum / (c.to - c.from)
}
