package pipeline

import (
	"context"
	"io/fs"
	"path"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// copyLinked keeps a copy of the results that a link names, so that the folder stands alone.
func (p *plan) copyLinked(link workflow.Link) cache.Step {
	return cache.Step{
		Name: results.CopyOf(link), Version: 1,
		Key: func(k *cache.Key) {
			k.Setting(link.Section+".from", link.From)
			k.Derived("its files", func() (string, error) {
				f, err := p.links.open(link)
				if err != nil {
					return "", err
				}
				return cache.Digest([]any{f.Checksums(), f.Basis()}), nil
			})
		},
		Run: func(_ context.Context, out *cache.Output) error {
			f, err := p.links.open(link)
			if err != nil {
				return err
			}
			return f.EachFile(func(name string, content []byte, mode fs.FileMode) {
				cache.PutMode(out, store.BytesCodec(path.Join(results.CopyOf(link), name)), content, mode)
			})
		},
	}
}

// keyPrior adds all that the prior depends on.
func (p *plan) keyPrior(k *cache.Key) {
	k.Setting("seed", p.workflow.Seed)
	k.Setting("the prior", []any{p.workflow.Calibrated(), p.workflow.Joint})
	if link, chained := p.workflow.PriorLink(); chained {
		k.Source("the earlier analysis", func() (string, error) { return p.links.digest(link, nil) })
	}
}

// samplePrior draws from the earlier posterior. It comes before every stage, since adaptive waves need the prior too.
func (p *plan) samplePrior() cache.Step {
	return cache.Step{
		Name: "prior", Version: 1,
		Key: func(k *cache.Key) {
			p.keyPrior(k)
			for _, s := range p.systems {
				if s.Data != nil { // its nuisances may displace the earlier ones' names
					k.Of(s.Name).Setting("the error model", s.Data.ErrorModel)
				}
			}
		},
		Run: func(ctx context.Context, out *cache.Output) error {
			link, _ := p.workflow.PriorLink()
			f, err := p.results.Linked(link)
			if err != nil {
				return err
			}
			before, err := f.Draws()
			if err != nil {
				return err
			}
			return p.source(out).WithEarlier(ctx, func(e *calibrate.Earlier) error {
				r, err := e.Sample(ctx, p.workflow.Seed)
				if err == nil {
					prior := e.Prior(r)
					cache.Put(out, results.PriorFile, &results.Draws{Names: prior.Names(), Result: r})
					cache.Put(out, results.PriorChecksFile, results.PriorChecks{Nuisances: prior.Parameters()[prior.Declared():], Findings: e.Findings(r, before.Draws)})
				}
				return err
			})
		},
	}
}

// borrow takes the place of a system's stages up to validate, with the files of its lender.
func (p *plan) borrow(s *system) cache.Step {
	link, lender := s.EmulatorLink(), s.Lender()
	return cache.Step{
		Name: s.Qualify("train"), Version: 1,
		Key: func(k *cache.Key) {
			k.Source("the borrowed emulator", func() (string, error) { return p.links.digest(link, lender) })
		},
		Run: func(_ context.Context, out *cache.Output) error {
			f, err := p.results.Linked(link)
			if err != nil {
				return err
			}
			for _, file := range f.EmulatorFiles(lender) {
				content, err := results.Read(f, store.BytesCodec(file.Name).Of(lender.Name))
				if err != nil {
					return err
				}
				cache.Put(out, store.BytesCodec(file.Name).Of(s.Name), content)
			}
			return nil
		},
	}
}

// checkBorrowed makes sure that a borrowed emulator predicts the system's data.
func (p *plan) checkBorrowed(s *system, data *calibrate.Data) error {
	f, err := p.links.open(s.EmulatorLink())
	if err != nil {
		return err
	}
	model, err := f.Emulator(s.Lender())
	if err == nil {
		_, err = calibrate.Emulated(model, data)
	}
	return err
}

// checkEarlier makes sure that the earlier posterior can be the prior for the data.
func (p *plan) checkEarlier(ctx context.Context, data []*calibrate.Data) error {
	link, chained := p.workflow.PriorLink()
	if !chained {
		return nil
	}
	f, err := p.links.open(link)
	if err != nil {
		return err
	}
	return posterior.Source{Folder: f, Campaign: p.options.Campaign()}.Before(ctx, p.workflow, data, func(e *calibrate.Earlier) error {
		return e.Check(p.workflow.Sampler, p.workflow.Derived, data...)
	})
}
