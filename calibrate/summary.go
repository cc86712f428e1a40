package calibrate

import (
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// Summary describes the draws of one quantity.
type Summary struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
	// Nuisance marks a parameter of the error model.
	Nuisance bool    `json:"nuisance,omitempty"`
	Mean     float64 `json:"mean"`
	SD       float64 `json:"sd"`
	Median   float64 `json:"median"`
	Q05      float64 `json:"q05"`
	Q95      float64 `json:"q95"`
	// HPD90 is the shortest interval that holds 90% of the draws.
	HPD90 [2]float64 `json:"hpd90"`
	// Regions is set when there are several modes: the intervals of highest
	// density, which together hold 90%.
	Regions [][2]float64 `json:"hpd90_regions,omitempty"`
	// EmulatorError is the sd by which the mean would move under other emulators. EmulatorWidening
	// is SD over what it would be without their errors. Only [Dependence.Qualify] sets them.
	EmulatorError    float64 `json:"emulator_error,omitempty"`
	EmulatorWidening float64 `json:"emulator_widening,omitempty"`
	sampler.Diagnostics
}

// Band is the median and the central 90% interval of a quantity.
type Band struct {
	Q05    float64 `json:"q05"`
	Median float64 `json:"median"`
	Q95    float64 `json:"q95"`
	// Quantiles, if not nil, describe the whole distribution.
	Quantiles *Quantiles `json:"-"`
}

// BandLevel is the level of a [Band].
const BandLevel = 0.9

// Interval returns the central interval of a level. Without its Quantiles, a band has only its own.
func (b Band) Interval(level float64) (low, high float64) {
	if level == BandLevel || b.Quantiles == nil {
		return b.Q05, b.Q95
	}
	return b.Quantiles.At((1 - level) / 2), b.Quantiles.At((1 + level) / 2)
}

// Summarise describes each parameter in a result of [Posterior.Calibrate].
func (p *Posterior) Summarise(r *sampler.Result) []Summary {
	summaries := make([]Summary, len(p.free))
	parallel.Each(len(summaries), func(j int) {
		s := Describe(mat.Col(nil, j, r.Draws))
		s.Name, s.Label, s.Nuisance, s.Diagnostics = p.free[j].Name, p.free[j].Label, j >= p.declared, r.Diagnostics[j]
		summaries[j] = s
	})
	return summaries
}

// Describe returns the moments and intervals of equally weighted draws, of
// which there is at least one.
func Describe(draws []float64) Summary {
	sorted := slices.Clone(draws)
	band := bandOf(sorted)
	s := Summary{Q05: band.Q05, Median: band.Median, Q95: band.Q95, Mean: sorted[0]}
	if len(sorted) > 1 {
		s.Mean, s.SD = stat.MeanStdDev(sorted, nil)
	}
	s.HPD90, s.Regions = numeric.HPD90(sorted)
	return s
}

// bandOf sorts the draws. Without any, the band is zero.
func bandOf(draws []float64) Band {
	if len(draws) == 0 {
		return Band{}
	}
	slices.Sort(draws)
	return Band{numeric.Quantile(draws, 0.05), numeric.Quantile(draws, 0.5), numeric.Quantile(draws, 0.95), NewQuantiles(draws)}
}
