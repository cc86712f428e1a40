package emulator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Relative holds the runs of a cheaper or similar simulator. Parameters and observables
// join the main simulator's by name. It may lack some of either, and its curves may lie on other grids.
type Relative struct {
	Name string
	Runs Runs
}

// Help says what one [Relative] did for an emulator.
type Help struct {
	Name string `json:"name"`
	// Runs counts its usable runs, and Observables those that it shares with the main simulator.
	Runs        int `json:"runs"`
	Observables int `json:"observables"`
	// Paired counts the main runs from which its own run at the same point was subtracted.
	Paired int `json:"paired"`
	// ErrorRatio is the cross-validated error on those observables with it, over the error without.
	ErrorRatio float64 `json:"error_ratio"`
	// Used says that it is part of the emulator, directly or through another relative.
	Used bool `json:"used"`
}

// String describes the help in a line.
func (h Help) String() string {
	if !h.Used {
		return fmt.Sprintf("%s, %d runs: not used; it leaves %.2g of the cross-validated error, which is too much or more than another does", h.Name, h.Runs, h.ErrorRatio)
	}
	return fmt.Sprintf("%s, %d runs: lowers the cross-validated error to %.2g of that without, on %d observables", h.Name, h.Runs, h.ErrorRatio, h.Observables)
}

// FitRelated is [Fit], then [Model.LearnFrom].
func FitRelated(ctx context.Context, runs Runs, relatives []Relative, o Options, transformable []bool) (*Model, error) {
	alone, err := Fit(ctx, runs, o, transformable, nil)
	if err != nil {
		return nil, err
	}
	return alone.LearnFrom(ctx, relatives, runs, o, transformable)
}

// CheckRelated refuses related runs that have no parameter or no observable in common with these.
func (r Runs) CheckRelated(related Runs) error {
	_, err := related.like(r)
	return err
}

// LearnFrom returns the model, which was trained on the runs alone, improved by the runs of
// its relatives. The other arguments are those of [Fit]. If cross-validation finds that
// no relative helps, the result predicts as m does, to the bit. [Info.Related] tells which did.
//
// The relatives are emulated in order of size, the largest first. Each learns from
// those before it just as the main simulator then does from them all (Le Gratiet 2013).
func (m *Model) LearnFrom(ctx context.Context, relatives []Relative, runs Runs, o Options, transformable []bool) (*Model, error) {
	if len(relatives) == 0 {
		return m, nil
	}
	runs = runs.averaged(o)
	levels, helps := make([]*level, len(relatives)), make([]Help, len(relatives))
	for i, relative := range relatives {
		own, err := relative.Runs.like(runs)
		if err != nil {
			return nil, err
		}
		own = own.averaged(o)
		usable, _ := own.split()
		levels[i] = &level{number: i + 1, runs: own}
		helps[i] = Help{Name: relative.Name, Runs: len(usable), Observables: len(own.Observables), ErrorRatio: 1}
	}
	slices.SortStableFunc(levels, func(a, b *level) int { return helps[b.number-1].Runs - helps[a.number-1].Runs })

	var trained []*level
	noted, allowed := Info{}, m.allowedTransforms(runs, transformable)
	for _, l := range levels {
		own := o.forRelative(l.runs.Space)
		model, err := Fit(ctx, l.runs, own, lists.Map(l.runs.Observables, func(name string) bool { return allowed[name] }), nil)
		if err == nil {
			model, _, err = level{l.number, l.runs, model}.learn(ctx, trained, own)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			noted.note("nothing can be learned from %s: %s", helps[l.number-1].Name, causeOf(err))
			continue
		}
		l.model, trained = model, append(trained, l)
	}
	learned, tried, err := level{0, runs, m}.learn(ctx, trained, o)
	if err != nil {
		return nil, err
	}
	for _, p := range tried {
		help := &helps[p.relative.number-1]
		help.ErrorRatio, help.Paired = p.ratio, p.paired
	}
	for i := range helps {
		helps[i].Used = slices.Contains(learned.Levels(), i+1)
	}
	result := *learned
	result.learnScatter(runs)
	result.info.Related, result.info.Notes = helps, slices.Concat(result.info.Notes, noted.Notes)
	return &result, nil
}

func causeOf(err error) string {
	if in, ok := errors.AsType[*fault.Input](err); ok {
		return in.Cause
	}
	return err.Error()
}

// allowedTransforms says by name which observables a relative may transform: the
// data must allow it, and the main runs must be positive, along the whole of a curve.
func (m *Model) allowedTransforms(runs Runs, transformable []bool) map[string]bool {
	fit := make([]bool, len(runs.Observables))
	for j := range fit {
		fit[j] = (transformable == nil || transformable[j]) && m.basis.Low[j] > 0
	}
	for _, places := range runs.curves() {
		if slices.Contains(lists.Pick(fit, places), false) {
			for _, j := range places {
				fit[j] = false
			}
		}
	}
	allowed := map[string]bool{}
	for j, name := range runs.Observables {
		allowed[name] = fit[j]
	}
	return allowed
}

// forRelative leaves out the settings that may not apply to a simulator with other parameters and observables.
func (o Options) forRelative(space design.Space) Options {
	if o.OneRun, o.Averaged = false, 0; o.Family == networkName {
		o.Family = ""
	}
	if _, err := compileInputs(space, o); err != nil {
		o.Inputs, o.Hide = nil, nil
	}
	return o
}

// like returns related runs in the terms of the main ones: with those of its parameters
// that they vary, and those of its observables that they have or can interpolate.
func (r Runs) like(main Runs) (Runs, error) {
	if err := r.check(); err != nil {
		return r, err
	}
	own := lists.Places(r.Space.Names())
	space := slices.DeleteFunc(slices.Clone(main.Space), func(p design.Range) bool {
		j, found := own[p.Name]
		return !found || linalg.Rows(r.X) > 1 && mat.Min(r.X.ColView(j)) == mat.Max(r.X.ColView(j))
	})
	if len(space) == 0 {
		return r, fault.Setting("related", "these runs vary none of the parameters %s", fault.List(main.Space.Names())).
			WithFix("Parameters join by name. For other names, add rename: {theirs: ours}.")
	}
	like := Runs{Space: space, Curves: main.Curves, Points: main.Points}
	like.X, _ = columnsNamed(r.X, r.Space.Names(), space.Names())

	var values, sds [][]float64
	rows := lists.Indices(linalg.Rows(r.X))
	for j, s := range curve.Offered(main.Observables, r.Observables) {
		if s == nil {
			continue
		}
		column := lists.Map(rows, func(i int) float64 { return s.Value(r.Y.RawRowView(i)) })
		if !slices.ContainsFunc(column, func(y float64) bool { return !unusable(y) }) {
			continue
		}
		like.Observables, values = append(like.Observables, main.Observables[j]), append(values, column)
		if r.Errors != nil {
			sds = append(sds, lists.Map(rows, func(i int) float64 { return s.Noise(r.Errors.RawRowView(i)) }))
		}
	}
	if values == nil {
		return r, fault.Setting("related", "these runs have none of the observables %s", fault.List(main.Observables)).
			WithFix("Observables join by name, and theirs are %s.", fault.List(r.Observables))
	}
	if like.Y = linalg.FromColumns(values); sds != nil {
		like.Errors = linalg.FromColumns(sds)
	}
	return like.WithoutRare(), nil
}
