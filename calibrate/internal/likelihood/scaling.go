package likelihood

// Scaling multiplies predictions by normalisation parameters. Observables that
// have the same normalisations form a class, whose factor is their product.
type Scaling struct {
	Class   []int   // of each observable, or −1 for one that is not scaled
	Classes [][]int // the parameters of each class
}

// Factors stores each class's factor in dst, given the parameters' values.
func (s *Scaling) Factors(dst, values []float64) {
	for c, members := range s.Classes {
		dst[c] = 1
		for _, n := range members {
			dst[c] *= values[n]
		}
	}
}

// Chain adds to dValues the derivatives that follow from those along the factors.
func (s *Scaling) Chain(dValues, dFactors, values []float64) {
	for c, members := range s.Classes {
		for _, n := range members {
			slope := dFactors[c]
			for _, other := range members {
				if other != n {
					slope *= values[other]
				}
			}
			dValues[n] += slope
		}
	}
}

// Of returns the factor of observable i.
func (s *Scaling) Of(i int, factors []float64) float64 {
	if s.Class[i] < 0 {
		return 1
	}
	return factors[s.Class[i]]
}
