package calibrate

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/support"
)

// Support says how much of a posterior lies where the emulator has no run to go by.
type Support = check.Support

// supportDraws measure a share of 5% to about 1%.
const supportDraws = 512

// support compares working points from the prior and the posterior with the
// runs of the term's emulator. It returns nil if there are none to compare with.
func (b *boundTerm) support(prior, posterior *mat.Dense) *Support {
	model := b.model
	if model == nil || model.Design() == nil {
		return nil
	}
	info, runs := model.Info(), runsIn{model.Space(), model.Design()}
	before, after := b.askedAt(runs.space, prior), b.askedAt(runs.space, posterior)
	unsupported := make([]float64, len(after))
	s := &Support{
		Failed:     runs.lost(info.FailedRuns, before, after, unsupported),
		Outliers:   runs.lost(info.WildRuns, before, after, unsupported),
		Unexplored: runsIn{runs.space, linalg.Above(runs.unit, model.RelatedDesign())}.gap(slices.Concat(info.FailedRuns, info.WildRuns), after, unsupported),
	}
	s.Unsupported = floats.Sum(unsupported) / float64(len(after))
	return s
}

// askedAt returns where the emulator is asked at some of the working points, in the unit
// coordinates of its space. The points take the data's settings of the controls in turn.
func (b *boundTerm) askedAt(space design.Space, x *mat.Dense) [][]float64 {
	x = numeric.Thin(x, supportDraws)
	arguments := b.allArguments(x)
	requests := b.data.requests
	settings, _ := requests.Settings()
	controls, parameters := lists.Places(lists.Map(requests.Controls, func(c Control) string { return c.Name })), lists.Places(b.view.Space().Names())
	return lists.Generate(linalg.Rows(x), func(i int) []float64 {
		return lists.Map(space, func(r design.Range) float64 {
			if c, isControl := controls[r.Name]; isControl {
				return r.ToUnit(settings[i%len(settings)][c])
			}
			return arguments.At(i, parameters[r.Name])
		})
	})
}

// runsIn is a design, in the unit coordinates of a space.
type runsIn struct {
	space design.Space
	unit  *mat.Dense
}

// lost measures the region around some runs, and marks the points of the posterior that lie in it.
func (r runsIn) lost(runs []int, prior, posterior [][]float64, marks []float64) (l check.Lost) {
	if len(runs) == 0 {
		return l
	}
	region := support.NewRegion(r.unit, runs)
	for _, chance := range region.Chances(prior) {
		if chance > 0.5 {
			l.Prior += 1 / float64(len(prior))
		}
	}
	for i, chance := range region.Chances(posterior) {
		if chance > 0.5 {
			marks[i], l.Posterior = 1, l.Posterior+1/float64(len(posterior))
		}
	}
	if l.Runs = float64(len(runs)) / float64(linalg.Rows(r.unit)); region.Clustered {
		l.Where = r.spans(runs, region.Axes)
	}
	return l
}

// gap measures what the other runs than the lost ones leave unexplored, among the points that are not yet marked.
func (r runsIn) gap(lost []int, posterior [][]float64, marks []float64) (g check.Gap) {
	usable := lists.Without(lists.Indices(linalg.Rows(r.unit)), lost)
	coverage := support.NewCoverage(linalg.PickRows(r.unit, usable))
	var commonest []int
	counts := map[string]int{}
	for i, point := range posterior {
		if axes := coverage.Unexplored(point); axes != nil && marks[i] == 0 {
			marks[i], g.Posterior = 1, g.Posterior+1/float64(len(posterior))
			if counts[fmt.Sprint(axes)]++; counts[fmt.Sprint(axes)] > counts[fmt.Sprint(commonest)] {
				commonest = axes
			}
		}
	}
	g.Where = r.spans(usable, commonest)
	return g
}

func (r runsIn) spans(runs, axes []int) (spans []check.Span) {
	for _, a := range axes {
		values := numeric.KeepFinite(lists.Map(runs, func(i int) float64 { return r.space[a].FromUnit(r.unit.At(i, a)) }))
		values = lists.SortedSet(values)
		spans = append(spans, check.Span{Parameter: r.space[a].Name, Low: values[0], High: values[len(values)-1], Distinct: len(values)})
	}
	return spans
}
