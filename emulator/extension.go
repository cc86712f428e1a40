package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Extension reaches from the emulator of some outputs to all the others that its runs have.
//
// Those get a second emulator, so that the first stays as it is. The second is of the first's
// outputs too: it learns from them, and knows how their errors go with those of the others.
type Extension struct {
	Model *Model
	// Runs returns the model's training runs with all their outputs, which may have gaps.
	Runs func() (Runs, error)
	// Train makes the second emulator. It may keep what it has made.
	Train func(Runs) (*Model, error)
}

// An output may cost the second emulator these shares of the runs: if it is asked for by name, and if it is not.
const mostGapsNamed, mostGapsUnnamed = 0.5, 0.1

// For returns an emulator from which a [View] serves the outputs. That is the model itself if it
// can. An error about one of them is a [*curve.LookupError].
func (x Extension) For(outputs []string) (*Model, error) {
	if lists.ContainsAll(x.Model.Basis().Observables, outputs) {
		return x.Model, nil
	}
	runs, err := x.Runs()
	if err != nil {
		return nil, err
	}
	stencils, err := curve.Lookup(outputs, runs.Observables)
	if err != nil {
		return nil, err
	}
	if x.serves(curve.Sources(outputs, runs.Observables)) {
		return x.Model, nil
	}
	g := newGaps(runs, x.Model.Info().FailedRuns)
	for i, s := range stencils {
		if !g.admit(s.Places, mostGapsNamed) {
			return nil, &curve.LookupError{Index: i, Input: fault.Setting("data", "too few runs have a value for %s to predict it", outputs[i]).
				WithFix("At least half of the runs must have all the outputs that are asked for together.")}
		}
	}
	return x.Train(g.complete())
}

// serves reports whether the model has these observables, and can interpolate these curves.
func (x Extension) serves(observables, curves []string) bool {
	b := x.Model.Basis()
	return lists.ContainsAll(b.Observables, observables) &&
		!slices.ContainsFunc(curve.Find(b.Observables), func(c curve.Points) bool {
			return slices.Contains(curves, c.Group) && len(slices.Compact(lists.Pick(b.Transforms, c.Places))) > 1
		})
}

// Outputs lists, in the runs' order, those that nearly all runs have together, and the rest.
func (x Extension) Outputs() (common, rare []string, err error) {
	runs, err := x.Runs()
	if err != nil {
		return nil, nil, err
	}
	g := newGaps(runs, x.Model.Info().FailedRuns)
	order := lists.Indices(len(runs.Observables))
	lists.SortBy(order, func(j int) float64 { return float64(len(g.of[j])) })
	for _, j := range order {
		g.admit([]int{j}, mostGapsUnnamed)
	}
	for j, name := range runs.Observables {
		if g.covers(j) {
			common = append(common, name)
		} else {
			rare = append(rare, name)
		}
	}
	return common, rare, nil
}

// gaps keeps count of the runs that are given up for outputs which they lack.
type gaps struct {
	runs   Runs
	failed []int
	of     [][]int // for each output, the other runs that lack it
	lost   map[int]bool
}

func newGaps(runs Runs, failed []int) *gaps {
	g := &gaps{runs, failed, make([][]int, len(runs.Observables)), map[int]bool{}}
	for i := range runs.Y.RawMatrix().Rows {
		if slices.Contains(failed, i) {
			continue
		}
		for j, y := range runs.Y.RawRowView(i) {
			if !numeric.Finite(y) {
				g.of[j] = append(g.of[j], i)
			}
		}
	}
	return g
}

// admit gives up the runs that lack any of the outputs, unless more than a share would then be lost.
func (g *gaps) admit(outputs []int, share float64) bool {
	more := slices.DeleteFunc(slices.Concat(lists.Pick(g.of, outputs)...), func(i int) bool { return g.lost[i] })
	if float64(len(g.lost)+len(lists.Places(more))) > share*float64(g.runs.Y.RawMatrix().Rows-len(g.failed)) {
		return false
	}
	for _, i := range more {
		g.lost[i] = true
	}
	return true
}

// covers reports whether every run that is left has an output.
func (g *gaps) covers(output int) bool {
	return !slices.ContainsFunc(g.of[output], func(i int) bool { return !g.lost[i] })
}

// complete returns the runs with all such outputs, sorted, and with every curve fit to be interpolated.
func (g *gaps) complete() Runs {
	covered := lists.Where(len(g.of), g.covers)
	runs, _ := g.runs.columns(g.runs.Space, slices.Sorted(slices.Values(lists.Pick(g.runs.Observables, covered))))
	runs.Y, runs.Curves = mat.DenseCopyOf(runs.Y), lists.Map(curve.Find(runs.Observables), func(c curve.Points) string { return c.Group })
	for _, i := range g.failed {
		runs.Y.Set(i, 0, math.NaN())
	}
	return runs
}

// WithoutRare returns the runs without the outputs that most of them lack. Where no
// data say which outputs matter, these would otherwise make most runs count as failed.
func (r Runs) WithoutRare() Runs {
	g := newGaps(r, nil)
	fewest := len(slices.MinFunc(g.of, func(a, b []int) int { return len(a) - len(b) }))
	kept := slices.DeleteFunc(lists.Indices(len(g.of)), func(j int) bool {
		return float64(len(g.of[j])-fewest) > mostGapsNamed*float64(r.Y.RawMatrix().Rows-fewest)
	})
	r, _ = r.columns(r.Space, lists.Pick(r.Observables, kept))
	return r
}
