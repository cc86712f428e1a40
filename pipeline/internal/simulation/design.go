package simulation

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/simulator"
)

// Designs hold the points of a simulator's runs, with a column for each of its
// parameters. HeldOut is nil if there are none for validation.
type Designs struct{ Training, HeldOut *mat.Dense }

// Draw returns the designs that the workflow asks for. Each wave has its own
// random stream and sees only the waves before it, so adding one moves no earlier point.
// Points are drawn over the whole box, and those that break a constraint are then moved.
func (s *Simulator) Draw(ctx context.Context) (d Designs, err error) {
	order, err := s.Order()
	if err != nil {
		return d, err
	}
	seed, space := s.Workflow().Seed, s.Space()
	slices.SortFunc(space, func(a, b design.Range) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	unit := design.LatinHypercube(s.Design.Points[0], len(space), rng.New(seed, "design", 0))
	for i, n := range s.Design.Points[1:] {
		if err := ctx.Err(); err != nil {
			return d, err
		}
		unit = linalg.Above(unit, design.Extend(unit, n, rng.New(seed, "design", i+1)))
	}
	region, err := s.region(space)
	if err != nil {
		return d, err
	}
	first := 0
	for _, n := range s.Design.Points {
		if err := region.Fill(ctx, linalg.RowRange(unit, 0, first+n), first, s.streams("design")); err != nil {
			return d, err
		}
		first += n
	}
	d.Training = s.Complete(space.Names(), space.FromUnit(unit))
	if n := s.Design.Validation; n > 0 {
		unit = design.RandomLatinHypercube(n, len(space), rng.New(seed, "validation design"))
		err = region.Scatter(ctx, unit, s.streams("validation design"))
		d.HeldOut = s.Complete(space.Names(), space.FromUnit(unit))
	}
	return d, err
}

// Complete puts the named columns in the order of the simulator's parameters, and adds the constants that they lack.
func (s *Simulator) Complete(names []string, points *mat.Dense) *mat.Dense {
	n, _ := points.Dims()
	full := mat.NewDense(n, len(s.Parameters), nil)
	for j, p := range s.Parameters {
		k := slices.Index(names, p.Name)
		for i := range n {
			if k < 0 {
				full.Set(i, j, *p.Fixed)
			} else {
				full.Set(i, j, points.At(i, k))
			}
		}
	}
	return full
}

// Seeds returns the simulator's seed for each of the first n points of the named stream.
func (s *Simulator) Seeds(stream string, n int) []uint64 {
	return lists.Generate(n, func(i int) uint64 { return 1 + rng.Seed(s.Workflow().Seed, stream, i)%simulator.MaxSeed })
}
