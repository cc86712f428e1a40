package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
)

// unlabelled returns the parameters without their labels, which only the summary
// and the report show.
func (r *Results) unlabelled() []calibrate.Parameter {
	parameters := slices.Clone(r.Workflow.Parameters.List)
	for i := range parameters {
		parameters[i].Label = ""
	}
	return parameters
}

// Posterior builds the posterior of the workflow's parameters and nuisances. Call
// stop when done with it, to end any simulator that it calls directly.
func (r *Results) Posterior(ctx context.Context) (p *calibrate.Posterior, stop func() error, err error) {
	var stops []func() error
	stopAll := func() error { return errors.Join(lists.Map(stops, func(stop func() error) error { return stop() })...) }
	defer func() {
		if err != nil {
			_ = stopAll() // the first error is the one to report
		}
	}()
	prior, err := calibrate.NewPrior(r.unlabelled(), r.Workflow.Joint)
	if err != nil {
		return nil, nil, err
	}
	terms := make([]*calibrate.Term, len(r.Systems))
	for i, s := range r.Systems {
		term, stop, err := s.term(ctx)
		if stop != nil {
			stops = append(stops, stop)
		}
		if err != nil {
			return nil, nil, s.Locate(err)
		}
		terms[i] = term.Renamed(s.Rename)
	}
	p, err = calibrate.NewPosterior(prior, terms...)
	return p, stopAll, err
}

// term returns the system's likelihood, and the way to stop its simulator if it has started one.
func (s *System) term(ctx context.Context) (term *calibrate.Term, stop func() error, err error) {
	data, err := s.ErrorModel()
	if err != nil {
		return nil, nil, err
	}
	if !s.Emulator.None {
		model, err := s.Model()
		if err != nil {
			return nil, nil, err
		}
		term, err = calibrate.Emulated(model, data)
		return term, nil, err
	}
	m, err := s.Measurements()
	if err != nil {
		return nil, nil, err
	}
	model, stop, err := s.direct(ctx, m.Observables)
	if err != nil {
		return nil, nil, err
	}
	term, err = calibrate.Direct(model, data)
	return term, stop, err
}

// posteriorNeeds lists the artifacts that [Results.Posterior] reads, and
// keyPosterior adds the settings.
func (r *Results) posteriorNeeds() []string {
	var needs []string
	for _, s := range r.Systems {
		needs = append(needs, s.files(emulatorFile, dataFile, covarianceFile)...)
	}
	return needs
}

func (r *Results) keyPosterior(k *key) {
	k.setting("seed", r.Workflow.Seed)
	k.setting("the prior", []any{r.unlabelled(), r.Workflow.Joint})
	for _, s := range r.Systems {
		k.ofSystem(s, func(own *key) {
			own.setting("rename", s.Rename)
			if s.Data != nil {
				own.setting("the error model", s.Data.ErrorModel)
			}
			if s.Emulator.None {
				s.keySimulator(own)
				own.setting("without", s.Without)
			}
		})
	}
}

// ofSystem adds what add does, under names that end in the system's.
func (k *key) ofSystem(s *System, add func(own *key)) {
	own := key{inputs: store.Inputs{}}
	add(&own)
	for name, sum := range own.inputs {
		k.hash(strings.TrimSuffix(name+" of "+s.Name, " of "), sum, own.err)
	}
}

func (r *run) calibrate() step {
	return step{
		name: "calibrate", version: 2,
		needs: r.posteriorNeeds(),
		key: func(k *key) {
			r.keyPosterior(k)
			k.setting("sampler", r.Workflow.Sampler)
		},
		run: func(ctx context.Context, out *output) error {
			posterior, err := r.sharedPosterior(ctx)
			if err != nil {
				return err
			}
			checkpoint := r.folder.Path(checkpointFile)
			hooks := checkpointHooks(checkpoint, out.key)
			if hooks.Resume != nil {
				out.log.Info("resuming from a checkpoint")
			}
			hooks.Progress = func(p sampler.Progress) {
				note := p.Phase
				if p.Rhat > 0 {
					note = fmt.Sprintf("effective samples, R-hat %.3f", p.Rhat)
				}
				out.progress(min(int(p.ESS), p.TargetESS), p.TargetESS, note)
			}
			result, err := posterior.Calibrate(ctx, r.Workflow.Sampler, rng.Seed(r.Workflow.Seed, "calibrate"), hooks)
			if err != nil {
				return err
			}
			r.warnOfFailedCalls(out.log)
			names := lists.Map(posterior.Parameters(), func(p calibrate.Parameter) string { return p.Name })
			if out.table(posteriorFile, drawsTable(names, result)); out.err == nil {
				_ = os.Remove(checkpoint)                      // there is usually none
				r.draws = &Draws{Names: names, Result: result} // the same bits as in the file, without a second copy
			}
			return nil
		},
	}
}

// sharedPosterior builds the posterior once for all the steps that need it.
func (r *run) sharedPosterior(ctx context.Context) (_ *calibrate.Posterior, err error) {
	if r.posterior == nil {
		r.posterior, r.stopPosterior, err = r.Posterior(ctx)
	}
	return r.posterior, err
}

// checkpointHooks keep the sampler's state in a file, after the key of the
// inputs for which it holds. The sampler checks the state's own integrity.
func checkpointHooks(path, key string) sampler.Hooks {
	hooks := sampler.Hooks{Save: func(state []byte) error {
		_, err := store.WriteFile(path, func(w io.Writer) error {
			_, err := io.Copy(w, io.MultiReader(strings.NewReader(key), bytes.NewReader(state)))
			return err
		})
		return err
	}}
	saved, _ := os.ReadFile(path) // without one, the same result takes longer
	if state, ok := bytes.CutPrefix(saved, []byte(key)); ok {
		hooks.Resume = state
	}
	return hooks
}

// Draws are equally weighted draws from the posterior.
type Draws struct {
	// Names belong to the columns: the free parameters, then the nuisances.
	Names []string
	*sampler.Result
}

// indexColumns is the number of columns before the values in a table of draws.
const indexColumns = 2

// indexTable starts a table with a row for each draw.
func indexTable(r *sampler.Result) store.Table {
	n, _ := r.Draws.Dims()
	chain, draw := make([]int64, n), make([]int64, n)
	for i := range n {
		chain[i], draw[i] = int64(i/(n/r.Chains)), int64(i%(n/r.Chains))
	}
	return store.Table{Columns: []store.Column{{Name: "chain", Values: chain}, {Name: "draw", Values: draw}}}
}

func drawsTable(names []string, r *sampler.Result) store.Table {
	t := indexTable(r)
	t.AddMatrix(names, r.Draws)
	t.Add("log_prior", r.LogPrior)
	t.Add("log_likelihood", r.LogLikelihood)
	makeFinite(r)
	t.Meta = map[string]string{headerMeta: marshal(r)}
	return t
}

// Draws returns the posterior draws, in parameter values.
func (r *Results) Draws() (*Draws, error) {
	if r.draws != nil {
		return r.draws, nil
	}
	t, err := r.readTable(posteriorFile)
	if err != nil {
		return nil, err
	}
	result := &sampler.Result{LogPrior: store.Values[float64](t, "log_prior"), LogLikelihood: store.Values[float64](t, "log_likelihood")}
	if err := json.Unmarshal([]byte(t.Meta[headerMeta]), result); err != nil {
		return nil, err
	}
	names := t.Names()[indexColumns:slices.Index(t.Names(), "log_prior")]
	result.Draws = t.Matrix(indexColumns, len(names))
	r.draws = &Draws{Names: names, Result: result}
	return r.draws, nil
}
