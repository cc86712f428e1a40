package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// A related simulator is a system without data, whose runs come by the steps of any other.
// This file has what it needs besides.

// sources lists every system that has runs of its own, each after its relatives.
func (p *plan) sources() (all []*system) {
	for _, s := range p.systems {
		all = append(append(all, s.relatives...), s)
	}
	return all
}

// relatedSteps returns the steps that bring a relative's runs, unless adaptive waves do.
func (p *plan) relatedSteps(s *system) []cache.Step {
	switch {
	case s.Relation.From != "":
		return []cache.Step{p.copyLinked(s.Relation.Link()), p.takeRuns(s)}
	case s.Adaptive():
		return []cache.Step{p.design(s)}
	case s.Designed():
		return []cache.Step{p.design(s), p.simulate(s)}
	}
	set := s.files.RunTables()[0]
	return []cache.Step{p.importDesign(s, set), p.importOutputs(s, set)}
}

// takeRuns stores the runs that a relative has in other results. They hold whatever has become of those results' inputs.
func (p *plan) takeRuns(s *system) cache.Step {
	return cache.Step{
		Name: s.Qualify("design"), Version: 1,
		Key: func(k *cache.Key) {
			k.Setting("the list of parameters", s.Space().Names())
			k.Setting("system", s.Relation.System)
			k.Source("the related results", func() (string, error) {
				f, lender, err := p.lenderOfRuns(s)
				if err != nil {
					return "", err
				}
				names := slices.Concat(results.TrainingFiles.Of(lender.Name).Names(), results.OtherFiles.Of(lender.Name).Names())
				return cache.Digest([]any{lender.Rename, slices.DeleteFunc(f.Checksums(), func(c results.Checksum) bool { return !slices.Contains(names, c.Name) })}), nil
			})
		},
		Run: func(_ context.Context, out *cache.Output) error {
			runs, err := p.lentRuns(s)
			if err == nil {
				cache.Put(out, results.TrainingFiles.Of(s.Name).Design, runs.Design)
				putOutputs(out, results.TrainingFiles.Of(s.Name), runs)
			}
			return err
		},
	}
}

// lenderOfRuns returns the results that a relative names, and the system among them that has its runs.
func (p *plan) lenderOfRuns(s *system) (*Results, *workflow.System, error) {
	r := s.Relation
	f, err := p.links.open(r.Link())
	if err != nil {
		return nil, nil, s.Locate(err)
	}
	lender, err := f.Workflow.LendingSystem("system", r.System, r.Main.Name)
	if err == nil && !f.Has(results.TrainingFiles.Of(lender.Name).Outputs.Name) {
		err = fault.Setting("from", "the results in %s hold no runs", f.Dir()).WithFix("Run that analysis at least with --until simulate.")
	}
	return f, lender, s.Locate(err)
}

// lentRuns returns those runs. A parameter goes by its lender's own name if the relative has that, and else by its workflow's.
func (p *plan) lentRuns(s *system) (results.Runs, error) {
	f, lender, err := p.lenderOfRuns(s)
	if err != nil {
		return results.Runs{}, err
	}
	runs, _, err := f.AllOutputs(lender)
	names := lists.Map(runs.Space.Names(), func(name string) string {
		if slices.Contains(s.Names(), name) {
			return name
		}
		return cmp.Or(lender.Rename[name], name)
	})
	if err == nil && !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.Space().Names(), name) }) {
		err = s.Locate(fault.Setting("from", "those runs have none of the parameters %s", fault.List(s.Space().Names())).
			WithFix("Theirs are %s. To join them, add rename: {theirs: ours}.", fault.List(names)))
	}
	return results.Runs{
		Design:  results.Matrix{Names: names, Values: runs.X},
		Outputs: results.Matrix{Names: runs.Observables, Values: runs.Y}, Errors: results.Matrix{Names: runs.Observables, Values: runs.Errors},
	}, err
}

// checkRelative makes sure that a relative's runs can be read and have something in common with the main ones.
func (p *plan) checkRelative(main, s *system) (err error) {
	var runs results.Runs
	switch sets := s.files.RunTables(); {
	case s.Designed():
		_, err = s.files.Measured()
		return cmp.Or(err, s.Locate(main.Emulator.Options.CheckSize(s.Design.Points.Total(), len(s.Space()), 0)))
	case len(sets) == 0:
		runs, err = p.lentRuns(s)
	default:
		read, errRead := s.files.Runs(sets[0])
		runs, err = read.Runs, cmp.Or(errRead, s.files.CheckDesign(sets[0]))
	}
	measured, errData := main.files.Measured()
	if err = cmp.Or(err, errData); err != nil {
		return err
	}
	relative, err := runs.Relative(s.System)
	if err == nil && measured != nil {
		err = emulator.Runs{Space: main.Space(), Observables: measured}.CheckRelated(relative.Runs)
	}
	return s.Locate(cmp.Or(err, main.Emulator.Options.CheckSize(runs.Design.Values.RawMatrix().Rows, len(s.Space()), 0)))
}

// keyRelated adds to the step train what it needs to learn from a system's relatives, besides their runs.
func (p *plan) keyRelated(k *cache.Key, s *system) {
	if len(s.relatives) == 0 {
		return
	}
	k.Setting("related", lists.Map(s.Relatives, func(r *workflow.System) any { return []any{r.Name, lists.Map(r.Space().Names(), r.InMain)} }))
	k.Derived("the transforms that the data allow", func() (string, error) {
		data, err := results.Optional(p.results, results.DataFile.Of(s.Name))
		return store.Hash(store.Marshal(data.Transformable)), err
	})
}

// learn improves a system's emulator of its own runs by those of its relatives.
func (p *plan) learn(ctx context.Context, s *system, model *emulator.Model, runs emulator.Runs) (*emulator.Model, error) {
	relatives, errRelatives := p.results.Relatives(s.System)
	transformable, err := p.transformable(s, runs.Observables)
	if err = cmp.Or(errRelatives, err); err != nil {
		return nil, err
	}
	for i, relative := range relatives {
		if err := runs.CheckRelated(relative.Runs); err != nil {
			return nil, s.Relatives[i].Locate(err)
		}
	}
	return model.LearnFrom(ctx, relatives, runs, s.Emulator.Options, transformable)
}
