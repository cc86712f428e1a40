package calibrate

import (
	"fmt"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// addNormalisations sets the normalisations, and the classes of observables that they scale.
func (d *Data) addNormalisations(settings []Normalisation) error {
	applied := make([][]int, len(d.values))
	for n, setting := range settings {
		key := fmt.Sprintf("data.normalisation[%d]", n)
		p, err := setting.parameter(key)
		if err != nil {
			return err
		}
		if slices.Contains(names(d.normalisations), p.Name) {
			return fault.Setting(key+".name", "the normalisation %s is named twice", p.Name).WithFix("List all its groups in one entry.")
		}
		marked, err := d.matching(key+".groups", setting.Groups)
		if err != nil {
			return err
		}
		d.normalisations = append(d.normalisations, p)
		for i := range marked {
			if marked[i] {
				applied[i] = append(applied[i], n)
			}
		}
	}
	s := &d.scaling
	for _, own := range applied {
		class := slices.IndexFunc(s.Classes, func(c []int) bool { return slices.Equal(c, own) })
		if class < 0 && own != nil {
			class, s.Classes = len(s.Classes), append(s.Classes, own)
		}
		s.Class = append(s.Class, class)
	}
	return nil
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

// sigmaWithNormalisations returns how far a prediction may lie from each measurement and still fit it.
func (d *Data) sigmaWithNormalisations() []float64 {
	sigma := lists.Map(d.noisyErrors().Variances(), math.Sqrt)
	for i, class := range d.scaling.Class {
		if class < 0 {
			continue
		}
		for _, n := range d.scaling.Classes[class] {
			sigma[i] = math.Hypot(sigma[i], d.values[i]*relativeSpread(d.normalisations[n]))
		}
	}
	return sigma
}
