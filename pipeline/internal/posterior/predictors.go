package posterior

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/version"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Declared returns what a workflow says of a system's predictor.
func Declared(s *workflow.System) calibrate.Predictor {
	return calibrate.Predictor{System: s.Name, Term: slices.Index(s.Workflow().MeasuredSystems(), s), Parameters: s.Parameters, Rename: s.Rename}
}

// Predictors returns one for each system. They read, train and start nothing until they are asked.
func (from Source) Predictors(ctx context.Context) []calibrate.Predictor {
	return lists.Map(from.Workflow.AllSystems(), func(s *workflow.System) calibrate.Predictor {
		p := Declared(s)
		if s.Emulator.None {
			quiet := from.Campaign // a prediction reports the simulator's failures itself
			quiet.Log = zap.NewNop()
			p.Outputs = sync.OnceValues(func() ([]string, error) { outputs, _, err := from.Outputs(ctx, s); return outputs, err })
			p.Direct = func(outputs []string, use func(calibrate.Model) error) error {
				return simulation.New(s, from.Dir(), outputs, quiet).Direct(ctx, use)
			}
			return p
		}
		extension := sync.OnceValues(func() (emulator.Extension, error) { return from.extension(ctx, s) })
		p.Outputs = func() ([]string, error) {
			x, err := extension()
			if err != nil {
				return nil, err
			}
			return p.Extended(x).Outputs()
		}
		p.Emulator = func(outputs []string) (emulator.Emulator, error) {
			x, err := extension()
			if err != nil {
				return nil, err
			}
			model, err := x.For(outputs)
			if missing, ok := errors.AsType[*curve.LookupError](err); ok && !from.HasAllOutputs(s) {
				missing.Fix = "These results keep only the measured columns of the runs. `emucal run`, beside the tables, adds the others."
			}
			return model, err
		}
		return p
	})
}

// Outputs lists those of a system that can be predicted together, and those that too many runs lack.
func (from Source) Outputs(ctx context.Context, s *workflow.System) (common, rare []string, err error) {
	if !s.Emulator.None {
		x, err := from.extension(ctx, s)
		if err != nil {
			return nil, nil, err
		}
		return x.Outputs()
	}
	simulator, err := from.Simulator(s)
	if err != nil {
		return nil, nil, err
	}
	common, err = simulator.Outputs(ctx)
	return common, nil, err
}

func (from Source) extension(ctx context.Context, s *workflow.System) (emulator.Extension, error) {
	model, err := from.Emulator(s)
	var regridding map[string]float64
	trained := map[string]*emulator.Model{}
	return emulator.Extension{
		Model: model,
		Runs: sync.OnceValues(func() (runs emulator.Runs, err error) {
			runs, regridding, err = from.AllOutputs(s)
			return runs, err
		}),
		Train: func(runs emulator.Runs) (_ *emulator.Model, err error) {
			name := store.Hash(store.Marshal([]any{s.Name, runs.Observables}))[:16]
			if trained[name] == nil {
				if trained[name], err = from.train(ctx, s, runs, name); err != nil {
					return nil, s.Locate(err)
				}
			}
			if len(regridding) == 0 {
				return trained[name], nil
			}
			return trained[name].WithInterpolationError(lists.Map(runs.Observables, func(name string) float64 { return regridding[name] }))
		},
	}, err
}

// train returns the emulator of some runs, which is kept under a name for as long as they and its options stay the same.
func (from Source) train(ctx context.Context, s *workflow.System, runs emulator.Runs, name string) (*emulator.Model, error) {
	relatives, err := from.Relatives(s)
	if err != nil {
		return nil, err
	}
	key := []byte(cache.Digest([]any{version.String(), s.Emulator.Options}))
	for _, r := range append(slices.Clip(relatives), emulator.Relative{Runs: runs}) {
		key = append(key, cache.Digest([]any{r.Runs.Space, r.Runs.Observables})...)
		for _, m := range []*mat.Dense{r.Runs.X, r.Runs.Y, r.Runs.Errors} {
			if m != nil {
				key, _ = binary.Append(key, binary.LittleEndian, m.RawMatrix().Data) // a list of numbers has a fixed size
			}
		}
	}
	kept := cache.Checkpoint{Path: filepath.Join(from.Dir(), results.EmulatorsFolder, name), Key: store.Hash(key)}
	if saved := kept.Load(); saved != nil {
		return results.EmulatorFile.Decode(saved)
	}
	from.Campaign.Log.Info("training an emulator of all the outputs", zap.Int("outputs", len(runs.Observables)))
	model, err := emulator.FitRelated(ctx, runs, relatives, s.Emulator.Options, nil)
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if err := results.EmulatorFile.Encode(&encoded, model); err != nil {
		return nil, err
	}
	if os.MkdirAll(filepath.Dir(kept.Path), 0o777) == nil {
		_ = kept.Save(encoded.Bytes()) // a folder that is read-only can still be predicted from
	}
	return model, nil
}

// A prediction takes all of the posterior's draws, or as many as keep it near predictedNumbers, within these limits.
// The fewest put the ends of a 90% band within 0.07 sd.
const fewestDraws, mostDraws, predictedNumbers = 1000, 20_000, 8_000_000

// Thinned returns the draws at which so many numbers each are to be predicted.
func (from Source) Thinned(numbers int) (*mat.Dense, error) {
	draws, err := from.Draws()
	if err != nil {
		return nil, err
	}
	return numeric.Thin(draws.Draws, min(max(predictedNumbers/max(numbers, 1), fewestDraws), mostDraws)), nil
}

// Predict draws the rows' values from the stored posterior.
func (from Source) Predict(ctx context.Context, p *calibrate.Posterior, rows calibrate.Rows) (*calibrate.Prediction, error) {
	draws, err := from.Thinned(len(rows.Observables))
	if err != nil {
		return nil, err
	}
	return p.Predict(ctx, draws, rows, rng.Seed(from.Workflow.Seed, "predict"), from.Predictors(ctx)...)
}
