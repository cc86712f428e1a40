package calibrate

import (
	"fmt"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/fault"
)

// scaling multiplies predictions by normalisation parameters. Observables that
// have the same normalisations form a class, whose factor is their product.
type scaling struct {
	parameters []Parameter
	class      []int   // of each observable, or −1 for one that is not scaled
	classes    [][]int // the parameters of each class
}

func newScaling(d *Data, settings []Normalisation) (scaling, error) {
	s := scaling{class: slices.Repeat([]int{-1}, len(d.values))}
	applied := make([][]int, len(d.values))
	for n, setting := range settings {
		key := fmt.Sprintf("data.normalisation[%d]", n)
		p, err := setting.parameter(key)
		if err != nil {
			return s, err
		}
		if slices.Contains(names(s.parameters), p.Name) {
			return s, fault.Setting(key+".name", "the normalisation %s is named twice", p.Name).WithFix("List all its groups in one entry.")
		}
		marked, err := d.matching(key+".groups", setting.Groups)
		if err != nil {
			return s, err
		}
		s.parameters = append(s.parameters, p)
		for i := range marked {
			if marked[i] {
				applied[i] = append(applied[i], n)
			}
		}
	}
	for i, own := range applied {
		if own == nil {
			continue
		}
		if s.class[i] = slices.IndexFunc(s.classes, func(c []int) bool { return slices.Equal(c, own) }); s.class[i] < 0 {
			s.class[i], s.classes = len(s.classes), append(s.classes, own)
		}
	}
	return s, nil
}

// relativeSpread returns half of a prior's central 68% interval, over its middle.
func relativeSpread(p Parameter) float64 {
	low, high := 0.16, 0.84
	if m, _ := newMarginal(p); m != nil { // already checked
		low, high = m.quantile(low), m.quantile(high)
	}
	low, high = valueAt(p.Axis(), low), valueAt(p.Axis(), high)
	return (high - low) / math.Abs(high+low)
}

// factors stores each class's factor in dst, given the parameters' values.
func (s *scaling) factors(dst, values []float64) {
	for c, members := range s.classes {
		dst[c] = 1
		for _, n := range members {
			dst[c] *= values[n]
		}
	}
}

// chain adds to dValues the derivatives that follow from those along the factors.
func (s *scaling) chain(dValues, dFactors, values []float64) {
	for c, members := range s.classes {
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

// of returns the factor of observable i.
func (s *scaling) of(i int, factors []float64) float64 {
	if s.class[i] < 0 {
		return 1
	}
	return factors[s.class[i]]
}
