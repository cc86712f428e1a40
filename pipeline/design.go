package pipeline

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/simulator"
)

// design plans a simulator's runs. Each wave has its own random stream and sees
// only the waves before it, so adding one moves no earlier point.
func (s *System) design() step {
	return step{
		name: s.step("design"), version: 1,
		key: func(k *key) {
			k.setting("seed", s.results.Workflow.Seed)
			k.setting("design.points", s.Design.Points)
			k.setting("design.validation", s.Design.Validation)
			k.setting("the parameters' ranges", s.axes())
			k.setting("whether waves adapt", s.adaptive())
		},
		run: func(ctx context.Context, out *output) error {
			designs, err := s.drawDesigns(ctx)
			for i, points := range designs {
				out.table(s.plannedFile(s.designPrefixes()[i]), matrixTable(s.Names(), points))
			}
			return err
		},
	}
}

// drawDesigns returns the training points and, if there are any, those for validation.
func (s *System) drawDesigns(ctx context.Context) ([]*mat.Dense, error) {
	seed, space := s.results.Workflow.Seed, s.Space()
	unit := design.LatinHypercube(s.Design.Points[0], len(space), rng.New(seed, "design", 0))
	for i, n := range s.Design.Points[1:] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var grown mat.Dense
		grown.Stack(unit, design.Extend(unit, n, rng.New(seed, "design", i+1)))
		unit = &grown
	}
	designs := []*mat.Dense{s.simulatorPoints(space.FromUnit(unit))}
	if n := s.Design.Validation; n > 0 {
		unit := design.RandomLatinHypercube(n, len(space), rng.New(seed, "validation design"))
		designs = append(designs, s.simulatorPoints(space.FromUnit(unit)))
	}
	return designs, nil
}

// axes lists every parameter's range; a constant's has no width.
func (s *System) axes() design.Space {
	axes := make(design.Space, len(s.Parameters))
	for j, p := range s.Parameters {
		axes[j] = p.Axis()
	}
	return axes
}

// simulatorPoints adds the constants, which have no range, to points of the system's space.
func (s *System) simulatorPoints(points *mat.Dense) *mat.Dense {
	n, _ := points.Dims()
	full := mat.NewDense(n, len(s.Parameters), nil)
	for i := range n {
		varied := points.RawRowView(i)
		for j, p := range s.Parameters {
			if p.Range == nil {
				full.Set(i, j, *p.Fixed)
			} else {
				full.Set(i, j, varied[0])
				varied = varied[1:]
			}
		}
	}
	return full
}

// seeds returns the simulator's seed for each of the first n points of a design,
// which is named by the prefix of its files.
func (s *System) seeds(prefix string, n int) []uint64 {
	seeds := make([]uint64, n)
	for i := range seeds {
		seeds[i] = 1 + rng.Seed(s.results.Workflow.Seed, prefix+"run", i)%simulator.MaxSeed
	}
	return seeds
}
