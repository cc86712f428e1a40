package pipeline

import (
	"errors"
	"slices"
	"sync"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/inputs"
	"github.com/emucal/emucal/pipeline/internal/publish"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator/campaign"
)

// plan makes the steps of one workflow in one results folder.
type plan struct {
	workflow *workflow.Workflow
	options  Options
	systems  []*system
	folder   *store.Folder
	results  *results.Folder
	links    *links
	// checked says that the inputs have been found sound.
	checked bool
}

// system is one of the workflow's systems, with its inputs. Each is read at most once.
type system struct {
	*workflow.System
	files *inputs.Files
	// identity is that of its simulator.
	identity  func() (campaign.Identity, error)
	drawn     *simulation.Designs
	relatives []*system
}

func newPlan(w *workflow.Workflow, folder *store.Folder, o Options) *plan {
	p := &plan{workflow: w, options: o}
	p.use(folder)
	p.links = newLinks(w, folder, nil)
	p.systems = lists.Map(w.AllSystems(), p.newSystem)
	return p
}

func (p *plan) newSystem(own *workflow.System) *system {
	s := &system{System: own, files: inputs.Of(own), relatives: lists.Map(own.Relatives, p.newSystem)}
	s.identity = sync.OnceValues(func() (id campaign.Identity, err error) {
		simulator, err := p.simulator(s, nil)
		if err == nil {
			id, err = simulator.Campaign.Identity()
		}
		if errors.Is(err, campaign.ErrAbsent) { // a simulator that has nothing to do need not be at hand
			return id, nil
		}
		return id, s.Locate(err)
	})
	return s
}

// linkedPlan is [newPlan] for a workflow as it was loaded, which it completes from the results that it names.
func linkedPlan(w *workflow.Workflow, folder *store.Folder, o Options) (*plan, error) {
	l := newLinks(w, folder, nil)
	w, err := w.Linked(l.finished)
	if err != nil {
		return nil, err
	}
	p := newPlan(w, folder, o)
	p.links = l
	return p, nil
}

func (p *plan) use(folder *store.Folder) {
	p.folder, p.results = folder, results.New(p.workflow, folder)
}

// simulator returns a system's simulator, which logs and shows its progress through out, unless that is nil.
func (p *plan) simulator(s *system, out *cache.Output) (*simulation.Simulator, error) {
	c := p.options.Campaign()
	if out != nil {
		c.Log, c.Progress = out.Log, func(done, total int) { out.Progress(done, total, "") }
	}
	c.Finished = finishedCampaigns(p.folder)
	needed, err := s.files.Measured()
	return simulation.New(s.System, p.folder.Dir, needed, c), err
}

// steps lists the graph, each step after those that it needs.
func (p *plan) steps() []cache.Step {
	steps := append(lists.Map(p.workflow.Links(), p.copyLinked), p.recordWorkflow(), p.recordModel(), p.recordColumns())
	var heldOut []cache.Step // read after all the training runs
	for _, s := range p.systems {
		if s.Data != nil {
			steps = append(steps, p.recordData(s))
		}
		for _, r := range s.relatives {
			steps = append(steps, p.relatedSteps(r)...)
		}
		if s.Designed() {
			steps = append(steps, p.design(s))
		}
		if s.Designed() && !s.Adaptive() {
			steps = append(steps, p.simulate(s))
		}
		for _, set := range s.files.RunTables() {
			if steps = append(steps, p.importDesign(s, set)); set.Tables == s.Validation {
				heldOut = append(heldOut, p.importOutputs(s, set))
			} else {
				steps = append(steps, p.importOutputs(s, set))
			}
			if set.Tables == s.Runs && s.Data != nil {
				steps = append(steps, p.importOthers(s, set))
			}
		}
		if s.Borrows() {
			steps = append(steps, p.borrow(s))
		} else if !s.Emulator.None {
			steps = append(steps, p.screen(s), p.reduce(s), p.train(s), p.validate(s))
		}
	}
	if slices.ContainsFunc(p.systems, (*system).Adaptive) {
		steps = append(steps, p.waves())
	}
	if p.workflow.Prior != nil {
		steps = append(steps, p.samplePrior())
	}
	steps = append(steps, heldOut...)
	if len(p.workflow.PredictedFiles()) > 0 {
		steps = append(steps, p.predict())
	}
	steps = append(steps, p.calibrate(), p.dependence(), p.review(), publish.Report(p.results))
	slices.SortStableFunc(steps, func(a, b cache.Step) int { return results.StageOf(a.Name) - results.StageOf(b.Name) })
	return steps
}
