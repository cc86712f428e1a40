package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/simulator/campaign"
)

// completions is the number of values that are tried for the parameters that a system lacks.
const completions = 256

// allowed returns the test of the workflow's constraints, on unit coordinates of some of
// the system's parameters. A point is allowed if some values of the others meet them all.
func (s *Simulator) allowed(space design.Space) (func(unit []float64) bool, error) {
	w := s.Workflow()
	axes := w.Region().Axes
	own := lists.Map(space.Names(), func(name string) int { return slices.Index(axes.Names(), cmp.Or(s.Rename[name], name)) })
	var constraints []*formula.Formula
	count := 1
	for i, text := range w.Region().Constraints {
		f, err := formula.Compile(text, axes.Names())
		if err != nil {
			return nil, w.Locate(fault.Setting(fmt.Sprintf("constraints[%d]", i), "%v", err))
		}
		constraints = append(constraints, f)
		if slices.ContainsFunc(f.Uses(), func(j int) bool { return !slices.Contains(own, j) && axes[j].Low < axes[j].High }) {
			count = completions
		}
	}
	values := axes.FromUnit(design.RandomLatinHypercube(count, len(axes), rng.New(0, "completions")))
	return func(unit []float64) bool {
		for i := range count {
			point := values.RawRowView(i)
			for k, j := range own {
				point[j] = space[k].FromUnit(unit[k])
			}
			if !slices.ContainsFunc(constraints, func(f *formula.Formula) bool { return f.Eval(point) != 1 }) {
				return true
			}
		}
		return false
	}, nil
}

// region returns where a design may lie. A point that already has a run stays
// even if it is not allowed, so that adding or tightening a constraint spends no run.
func (s *Simulator) region(space design.Space) (design.Region, error) {
	allowed, err := s.allowed(space)
	if err != nil || len(s.Workflow().Region().Constraints) == 0 {
		return design.Region{Contains: allowed}, err
	}
	visited, err := campaign.Visited(s.Campaign.Dir, s.Names())
	point := lists.Map(s.Axes(), func(r design.Range) float64 { return r.Low }) // right for the constants
	places := lists.Map(space.Names(), func(name string) int { return slices.Index(s.Names(), name) })
	return design.Region{Contains: allowed, Taken: func(unit []float64) bool {
		for k, j := range places {
			point[j] = space[k].FromUnit(unit[k])
		}
		return visited(point)
	}}, err
}

// streams gives each row of a design its own random numbers.
func (s *Simulator) streams(purpose string) func(row int) *rand.Rand {
	return func(row int) *rand.Rand { return rng.New(s.Workflow().Seed, purpose+" within constraints", row) }
}
