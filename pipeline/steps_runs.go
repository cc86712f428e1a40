package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/inputs"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/internal/waves"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/simulator/campaign"
)

// designFiles returns the files that the step design writes.
func (s *system) designFiles() (training, heldOut store.Codec[results.Matrix]) {
	if training = results.TrainingFiles.Design; s.Adaptive() {
		training = results.InitialDesignFile
	}
	return training.Of(s.Name), results.HeldOutFiles.Design.Of(s.Name)
}

func (p *plan) design(s *system) cache.Step {
	return cache.Step{
		Name: s.Qualify("design"), Version: 1,
		Key: func(k *cache.Key) {
			k.Setting("seed", p.workflow.Seed)
			k.Setting("design.points", s.Design.Points)
			k.Setting("design.validation", s.Design.Validation)
			k.Setting("the parameters' ranges", s.Axes())
			k.Setting("whether waves adapt", s.Adaptive())
			if region := p.workflow.Region(); len(region.Constraints) > 0 {
				k.Setting("constraints", []any{region.Constraints, s.Rename, region.Axes})
			}
			k.Derived("the order of drawing", func() (string, error) {
				order, err := simulation.New(s.System, p.folder.Dir, nil, campaign.Campaign{}).Order()
				if slices.Equal(order, s.Names()) { // as in every design of the first release
					return "", err
				}
				return cache.Digest(order), err
			})
		},
		Run: func(ctx context.Context, out *cache.Output) error {
			d, err := p.draw(ctx, s)
			if err != nil {
				return err
			}
			training, heldOut := s.designFiles()
			if cache.Put(out, training, results.Matrix{Names: s.Names(), Values: d.Training}); d.HeldOut != nil {
				cache.Put(out, heldOut, results.Matrix{Names: s.Names(), Values: d.HeldOut})
			}
			return nil
		},
	}
}

// draw returns the designs that the workflow asks for, which take seconds if they are large.
func (p *plan) draw(ctx context.Context, s *system) (simulation.Designs, error) {
	if s.drawn == nil {
		d, err := simulation.New(s.System, p.folder.Dir, nil, campaign.Campaign{}).Draw(ctx)
		if err != nil {
			return d, err
		}
		s.drawn = &d
	}
	return *s.drawn, nil
}

// storedDesigns reads what the step design has written.
func (p *plan) storedDesigns(s *system) (d simulation.Designs, err error) {
	training, heldOut := s.designFiles()
	points, err := store.Load(p.folder, training)
	if d.Training = points.Values; err == nil && s.Design.Validation > 0 {
		points, err = store.Load(p.folder, heldOut)
		d.HeldOut = points.Values
	}
	return d, err
}

// start returns a system's campaign at the given designs, before any adaptive wave.
func (p *plan) start(s *system, d simulation.Designs, out *cache.Output) (*waves.Design, error) {
	id, err := s.identity()
	if err != nil {
		return nil, err
	}
	simulator, err := p.simulator(s, out)
	return waves.Start(simulator, id.Name, d), err
}

// simulation returns the step that runs a system's simulator.
func (p *plan) simulation(s *system) cache.Step {
	if s.Adaptive() {
		return p.waves()
	}
	return p.simulate(s)
}

// simulate runs the simulator at the points for training and for validation, as one campaign.
func (p *plan) simulate(s *system) cache.Step {
	return p.campaigns(s.Qualify("simulate"), []*system{s}, func(k *cache.Key) { p.keyCampaign(k, s) })
}

// waves takes the place of simulate for all adaptive systems at once, since they
// share a posterior. Its key leaves out the data's values, the prior and the
// emulator's settings: runs that they have placed stay where they are.
func (p *plan) waves() cache.Step {
	systems := slices.DeleteFunc(p.sources(), func(s *system) bool { return !s.Adaptive() })
	step := p.campaigns("simulate/waves", systems, func(k *cache.Key) {
		for _, s := range systems {
			own := k.Of(s.Name)
			p.keyCampaign(own, s)
			own.Setting("design.adaptive", s.Design.Adaptive)
			own.Setting("design.stop", s.Design.Stop)
		}
	})
	step.Version = 3
	return step
}

func (p *plan) keyCampaign(k *cache.Key, s *system) {
	keySimulator(k, s)
	keyObservables(k, s) // a run that lacks one has failed
	k.Setting("seed", p.workflow.Seed)
	if s.Simulator.ByIndex {
		k.Setting("simulator.by_index", true)
	}
	k.Setting("simulator.replicates", max(1, s.Simulator.Replicates))
	if s.Simulator.Replicates > 1 { // the first release stored only their means, and the journal has the rest
		k.Setting("whether single replicates are stored", true)
	}
}

// campaigns returns a step that makes the runs of some systems, with their adaptive waves.
func (p *plan) campaigns(name string, systems []*system, key func(*cache.Key)) cache.Step {
	step := cache.Step{Name: name, Version: 1, Key: key, Recheck: observablesInput}
	for _, s := range systems {
		training, heldOut := s.designFiles()
		step.Needs = append(step.Needs, training.Name, heldOut.Name)
	}
	step.Force = func() string {
		if p.options.RetryFailed {
			return "--retry-failed"
		}
		for _, damage := range campaign.Verify(p.folder.Path(simulation.Folder), finishedCampaigns(p.folder)...) {
			if damage != nil {
				return fmt.Sprint(damage)
			}
		}
		return ""
	}
	step.Run = func(ctx context.Context, out *cache.Output) error {
		designs := make([]*waves.Design, len(systems))
		for i, s := range systems {
			d, err := p.storedDesigns(s)
			if err == nil {
				designs[i], err = p.start(s, d, out)
			}
			if err != nil {
				return err
			}
		}
		if err := waves.Grow(ctx, p.source(out), designs, out.Log); err != nil {
			return err
		}
		for _, d := range designs {
			outcome, err := d.Simulate(ctx)
			if err != nil {
				return err
			}
			putOutputs(out, results.TrainingFiles.Of(d.Name), outcome.Training)
			putOutputs(out, results.HeldOutFiles.Of(d.Name), outcome.HeldOut)
			if d.Adaptive() {
				cache.Put(out, results.TrainingFiles.Design.Of(d.Name), outcome.Training.Design)
			}
			if d.Adaptive() && d.Relation == nil {
				cache.Put(out, results.WavesFile.Of(d.Name), &d.History)
			}
		}
		return nil
	}
	return step
}

func putOutputs(out *cache.Output, files results.RunFiles, runs results.Runs) {
	if runs.Outputs.Values != nil {
		cache.Put(out, files.Outputs, runs.Outputs)
	}
	if runs.Errors.Values != nil {
		cache.Put(out, files.Errors, runs.Errors)
	}
	if runs.Replicates.Values != nil {
		cache.Put(out, files.Replicates, runs.Replicates)
	}
	if runs.Interpolation.Values != nil {
		cache.Put(out, files.Interpolation, runs.Interpolation)
	}
}

// importStep names the step of a stage that reads a set of tables.
func importStep(stage string, s *system, set inputs.RunTables) string {
	return s.Qualify(strings.TrimSuffix(stage+"/"+set.Section, "/runs"))
}

func keyDesignTable(k *cache.Key, s *system, set inputs.RunTables) {
	if set.Folders != nil {
		k.Setting(set.Section+".folders", set.Folders)
		k.Source("the files in "+set.Section+".folders", func() (string, error) { return s.files.DigestFolders(set) })
	} else {
		keyFiles(k, s, set.Section+".design", set.Design)
	}
	k.Setting(set.Section+".layout", set.Layout)
	k.Setting(set.Section+".exclude", lists.SortedSet(set.Exclude))
	k.Setting(set.Section+".pairs", set.Pairs)
	k.Setting("the list of parameters", s.Space().Names())
}

func (p *plan) importDesign(s *system, set inputs.RunTables) cache.Step {
	return cache.Step{
		Name: importStep("design", s, set), Version: 2,
		Key: func(k *cache.Key) { keyDesignTable(k, s, set) },
		Run: func(_ context.Context, out *cache.Output) error {
			runs, err := s.files.Runs(set)
			if err != nil {
				return err
			}
			cache.Put(out, set.Stored.Design, runs.Design)
			if unused := s.files.UnusedColumns(set); len(unused) > 0 {
				out.Log.Warn("columns that are not among the parameters are ignored, so whatever they change counts as noise",
					zap.String("in", set.Design), zap.Strings("columns", unused))
			}
			return nil
		},
	}
}

// shownFailures is how many of the failed runs in tables or folders are named.
const shownFailures = 20

func (p *plan) importOutputs(s *system, set inputs.RunTables) cache.Step {
	read, training := s.files.Runs, results.TrainingFiles.Of(s.Name).Outputs
	var needs []string
	if set.Tables == s.Validation { // whose curves must come on the grids of the training runs
		needs, read = []string{training.Name}, func(set inputs.RunTables) (inputs.Runs, error) {
			outputs, err := results.Read(p.results, training)
			if err != nil {
				return inputs.Runs{}, err
			}
			return s.files.RunsLike(set, outputs.Names)
		}
	}
	return cache.Step{
		Name: importStep("simulate", s, set), Version: 2, Needs: needs,
		Key: func(k *cache.Key) {
			keyDesignTable(k, s, set) // outputs may join it by run number
			keyFiles(k, s, set.Section+".outputs", set.Outputs...)
			keyFiles(k, s, set.Section+".errors", set.Errors...)
			keyObservables(k, s)
		},
		Run: func(_ context.Context, out *cache.Output) error {
			runs, err := read(set)
			s.files.Release(set)
			putOutputs(out, set.Stored, runs.Runs)
			for _, failure := range runs.Failures[:min(len(runs.Failures), shownFailures)] {
				out.Log.Warn("failed " + failure)
			}
			if more := len(runs.Failures) - shownFailures; more > 0 {
				out.Log.Warn(fmt.Sprintf("%d more runs failed", more))
			}
			return err
		},
	}
}
