package trust

import (
	"context"
	"fmt"
	"slices"

	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/results"
)

// unmeasuredX returns places at which the runs have outputs and the data none: between the
// measured ones at the start and in the middle, and a tenth of their span beyond the end.
func (p *problem) unmeasuredX() []float64 {
	x, n := p.x, len(p.x)
	return []float64{(x[0] + x[1]) / 2, (x[(n-1)/2] + x[(n-1)/2+1]) / 2, x[n-1] + (x[n-1]-x[0])/10}
}

// unmeasuredNames names those outputs, group after group.
func (p *problem) unmeasuredNames() (names []string) {
	for _, group := range p.groups {
		for i := range p.unmeasuredX() {
			names = append(names, fmt.Sprintf("%s_unmeasured_%d", group, i))
		}
	}
	return names
}

// unmeasured returns them at a point of the unit cube, or nil where the simulator fails.
func (p *problem) unmeasured(unit []float64) []float64 {
	return slices.Concat(p.model(p.values(unit), p.unmeasuredX())...)
}

// predictedCoverage returns the share of the unmeasured outputs whose 90% bands hold the truth.
func (t *trial) predictedCoverage(ctx context.Context, f *results.Folder) (float64, error) {
	var rows results.Rows
	rows.Observables = t.unmeasuredNames()
	prediction, err := analysis.Predict(ctx, f, rows, pipeline.Options{})
	if err != nil {
		return 0, err
	}
	inside, bands := 0.0, predict.Summarise(prediction.True, nil, nil)
	for j, truth := range t.unmeasured(t.truth) {
		if bands[j].Q05 <= truth && truth <= bands[j].Q95 {
			inside++
		}
	}
	return inside / float64(len(bands)), nil
}
