package heavyion

import (
	"context"
	"fmt"
	"math"

	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/plugins"
)

const (
	// A run is made of independent batches, whose scatter gives its errors.
	batches = 25
	// eventsPerBatch leaves errors of about 1% on multiplicities and 2% on flow.
	eventsPerBatch = 240

	// The widths for which the grid and the range of impact parameters hold.
	minWidth, maxWidth = 0.3, 1.5 // fm
)

type parameters struct {
	norm, p, k, w  float64
	kappa2, kappa3 float64
	damping        float64
}

// Model returns the simulator.
func Model() plugins.Model { return model(eventsPerBatch) }

// FewEvents returns the simulator with a tenth of the events, as a cheap relative of [Model].
func FewEvents() plugins.Model { return model(eventsPerBatch / 10) }

func model(perBatch int) plugins.Model {
	var names []string
	for _, o := range observables {
		names = append(names, o.name())
	}
	return plugins.Model{
		Parameters:  []string{"norm", "p", "k", "w", "kappa2", "kappa3", "damping"},
		Observables: names,
		Version:     "1",
		Run: func(ctx context.Context, v map[string]float64, seed uint64) (plugins.Result, error) {
			p := parameters{v["norm"], v["p"], v["k"], v["w"], v["kappa2"], v["kappa3"], v["damping"]}
			events, err := simulate(ctx, p, perBatch, seed)
			if err != nil {
				return plugins.Result{}, err
			}
			return measure(events, p), nil
		},
	}
}

func (p parameters) check() error {
	switch {
	case !(p.w >= minWidth && p.w <= maxWidth):
		return fmt.Errorf("the nucleon width w is %v fm; the model holds from %v to %v", p.w, minWidth, maxWidth)
	case !(p.k > 0 && p.norm > 0):
		return fmt.Errorf("k and norm must be positive, not %v and %v", p.k, p.norm)
	}
	return nil
}

// simulate returns the events in which any nucleons collided. Impact parameters
// are stratified in b rather than drawn in b², with weights to match: the narrow
// central classes then get as many events as the wide peripheral ones.
func simulate(ctx context.Context, p parameters, perBatch int, seed uint64) ([]event, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	src := rng.New(seed, "heavy-ion")
	c := newCollider(p, src)
	events := make([]event, 0, batches*perBatch)
	for batch := range batches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i := range perBatch {
			step := maxImpact / float64(perBatch)
			b := step * (float64(i) + src.Float64())
			if e := c.collide(b); e.participants > 0 {
				e.batch, e.weight = batch, 2*math.Pi*b*step/batches
				events = append(events, e)
			}
		}
	}
	return events, nil
}
