package compare

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
)

// Curve is a derived curve that all the models have, at those points of the first that all of them reach.
type Curve struct {
	Name     string    `json:"name"`
	Variable string    `json:"variable"`
	X        []float64 `json:"x"`
	Bands
}

// Bands describe some numbers under each model, and under their average.
type Bands struct {
	// Prior is the first model's, if it has one.
	Prior  []calibrate.Band   `json:"prior,omitempty"`
	Models [][]calibrate.Band `json:"models"`
	// Average is that of the mixture Σ p(Mₖ | D) p(y | D, Mₖ). It is nil if the
	// models cannot be weighed, or if one lacks its [calibrate.Quantiles].
	Average []calibrate.Band `json:"average"`
}

func (b *Bands) average(factors []Factor) {
	weights := lists.Map(factors, func(f Factor) float64 { return f.Probability })
	for i := range b.Models[0] {
		parts := lists.Map(b.Models, func(bands []calibrate.Band) *calibrate.Quantiles { return bands[i].Quantiles })
		if len(weights) == 0 || slices.Contains(parts, nil) {
			b.Average = nil
			return
		}
		b.Average = append(b.Average, calibrate.Mix(weights, parts).Band())
	}
}

// Prediction is that of one named row.
type Prediction struct {
	Name string
	calibrate.Band
}

// Predictions are the rows that all the models predict, in the order of the first.
type Predictions struct {
	Names []string `json:"names"`
	Bands
}

func predictions(models []Model, factors []Factor) *Predictions {
	places := lists.Map(models, func(m Model) map[string]int {
		return lists.Places(lists.Map(m.Predictions, func(p Prediction) string { return p.Name }))
	})
	all := &Predictions{Bands: Bands{Models: make([][]calibrate.Band, len(models))}}
	for _, row := range models[0].Predictions {
		if slices.ContainsFunc(places, func(place map[string]int) bool { _, has := place[row.Name]; return !has }) {
			continue
		}
		all.Names = append(all.Names, row.Name)
		for k, m := range models {
			all.Models[k] = append(all.Models[k], m.Predictions[places[k][row.Name]].Band)
		}
	}
	if all.Names == nil {
		return nil
	}
	all.average(factors)
	return all
}

// Pick returns some of the numbers.
func (b Bands) Pick(indices []int) Bands {
	pick := func(bands []calibrate.Band) []calibrate.Band { return lists.Pick(bands, indices) }
	return Bands{pick(b.Prior), lists.Map(b.Models, pick), pick(b.Average)}
}

func curves(models []Model, factors []Factor) []Curve {
	all := []Curve{}
	for _, first := range models[0].Curves {
		c := Curve{Name: first.Name, Variable: first.Variable, Bands: Bands{Models: make([][]calibrate.Band, len(models))}}
		for i, x := range first.X {
			bands := lists.Map(models, func(m Model) *calibrate.Band { return m.bandAt(first.Name, x) })
			if slices.Contains(bands, nil) {
				continue
			}
			c.X, c.Prior = append(c.X, x), append(c.Prior, first.Prior[i])
			for k, band := range bands {
				c.Models[k] = append(c.Models[k], *band)
			}
		}
		if len(c.X) > 1 {
			c.average(factors)
			all = append(all, c)
		}
	}
	return all
}

// bandAt interpolates the quantiles of a curve linearly. It returns nil if the model has no such curve at x.
func (m Model) bandAt(name string, x float64) *calibrate.Band {
	k := slices.IndexFunc(m.Curves, func(c calibrate.Curve) bool { return c.Name == name })
	if k < 0 {
		return nil
	}
	c := m.Curves[k]
	i, found := slices.BinarySearch(c.X, x)
	switch {
	case found:
		return &c.Posterior[i]
	case i == 0 || i == len(c.X):
		return nil
	}
	a, b, t := c.Posterior[i-1], c.Posterior[i], (x-c.X[i-1])/(c.X[i]-c.X[i-1])
	between := calibrate.Band{Q05: a.Q05 + t*(b.Q05-a.Q05), Median: a.Median + t*(b.Median-a.Median), Q95: a.Q95 + t*(b.Q95-a.Q95)}
	if a.Quantiles != nil && b.Quantiles != nil {
		between.Quantiles = new(calibrate.Quantiles)
		floats.AddScaled(floats.ScaleTo(between.Quantiles[:], 1-t, a.Quantiles[:]), t, b.Quantiles[:])
	}
	return &between
}
