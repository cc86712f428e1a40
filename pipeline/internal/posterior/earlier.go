package posterior

import (
	"context"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Before calls use with the posterior, as the later workflow takes it for its prior in an analysis of the data.
func (from Source) Before(ctx context.Context, later *workflow.Workflow, data []*calibrate.Data, use func(*calibrate.Earlier) error) error {
	prior, err := Prior(later)
	if err != nil {
		return err
	}
	return from.With(ctx, func(p *calibrate.Posterior) error {
		earlier, err := calibrate.NewEarlier(p, prior, data...)
		if err != nil {
			return err
		}
		return use(earlier)
	})
}

// WithEarlier calls use with the posterior of the results that `prior.from` names, from the folder's own copy of them.
func (from Source) WithEarlier(ctx context.Context, use func(*calibrate.Earlier) error) error {
	link, _ := from.Workflow.PriorLink()
	earlier, err := from.Linked(link)
	if err != nil {
		return err
	}
	var data []*calibrate.Data
	for _, s := range from.Workflow.AllSystems() {
		if s.Data != nil {
			d, err := from.Data(s)
			if err != nil {
				return err
			}
			data = append(data, d)
		}
	}
	return Source{Folder: earlier, Campaign: from.Campaign}.Before(ctx, from.Workflow, data, use)
}

// withPrior calls use with the whole prior, which may be an earlier posterior.
func (from Source) withPrior(ctx context.Context, use func(*calibrate.Prior) error) error {
	if from.Workflow.Prior == nil {
		prior, err := Prior(from.Workflow)
		if err != nil {
			return err
		}
		return use(prior)
	}
	draws, err := results.Read(from.Folder, results.PriorFile)
	if err != nil {
		return err
	}
	return from.WithEarlier(ctx, func(e *calibrate.Earlier) error { return use(e.Prior(draws.Result)) })
}

// Sampled returns the prior of the parameters without any nuisances, for drawing from.
func Sampled(f *results.Folder) (*calibrate.Prior, error) {
	prior, err := Prior(f.Workflow)
	if err != nil || f.Workflow.Prior == nil {
		return prior, err
	}
	draws, err := results.Read(f, results.PriorFile)
	if err != nil {
		return nil, err
	}
	return prior.SampledBy(draws.Draws), nil
}
