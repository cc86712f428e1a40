package adaptive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

const (
	// The candidates come from four sets, of these sizes and weights.
	posteriorPoints, posteriorWeight = 256, 1.0
	// The tempered posterior covers the tails, and where the posterior may yet move.
	temperedPoints, temperedWeight = 256, 0.5
	// The likeliest of many prior draws cover any mode that the emulator underrates.
	plausiblePoints, plausibleWeight, priorDraws = 128, 0.1, 2048
	// Other prior draws are there to fill gaps.
	priorPoints = 128

	// temperedPower is the tempered likelihood's power, which doubles a Gaussian's width.
	temperedPower = 0.25
	// sweeps is the number of Metropolis steps that carry posterior draws that far.
	sweeps = 32
)

// candidates returns the working points among which n runs are picked, and the
// weight of the emulator's error at each.
func candidates(ctx context.Context, a Analysis, n int, seed uint64) (x *mat.Dense, weights []float64, err error) {
	p := a.Posterior
	draws := p.Working(a.Draws)
	tempered := numeric.SpacedRows(draws, max(temperedPoints, n))
	if err := temper(ctx, p, tempered, rng.Seed(seed, "temper")); err != nil {
		return nil, nil, err
	}
	prior := p.Working(p.Sample(priorDraws, rng.Seed(seed, "survey")))
	logLikelihood, err := logDensity(p, prior, 0, 1)
	if err != nil {
		return nil, nil, err
	}
	order := make([]int, priorDraws)
	floats.ArgsortStable(logLikelihood, order)
	slices.Reverse(order)

	var values []float64
	add := func(set *mat.Dense, weight float64) {
		count, _ := set.Dims()
		values = append(values, set.RawMatrix().Data...)
		weights = append(weights, slices.Repeat([]float64{weight / float64(count)}, count)...)
	}
	add(numeric.SpacedRows(draws, posteriorPoints), posteriorWeight)
	add(tempered, temperedWeight)
	add(linalg.PickRows(prior, order[:plausiblePoints]), plausibleWeight)
	add(linalg.RowRange(prior, 0, max(priorPoints, n/2)), 0)
	return mat.NewDense(len(weights), len(p.Parameters()), values), weights, nil
}

// temper moves posterior draws towards the tempered posterior by differential
// evolution (ter Braak 2006), which needs no tuning and keeps to the modes that it starts in.
func temper(ctx context.Context, p *calibrate.Posterior, x *mat.Dense, seed uint64) error {
	n, d := x.Dims()
	random, proposed := rng.New(seed, "moves"), mat.NewDense(n, d, nil)
	current, err := logDensity(p, x, 1, temperedPower)
	for sweep := 0; sweep < sweeps && err == nil; sweep++ {
		for i := range n {
			row := floats.SubTo(proposed.RawRowView(i), x.RawRowView(random.IntN(n)), x.RawRowView(random.IntN(n)))
			// On average the optimal step for a Gaussian, 2.38/√(2d). Shorter ones get past edges and curved ridges.
			floats.AddScaledTo(row, x.RawRowView(i), 2*random.Float64()*2.38/math.Sqrt(float64(2*d)), row)
		}
		var next []float64
		if next, err = logDensity(p, proposed, 1, temperedPower); err != nil {
			break
		}
		for i := range n {
			if next[i]-current[i] > -random.ExpFloat64() {
				x.SetRow(i, proposed.RawRowView(i))
				current[i] = next[i]
			}
		}
		err = ctx.Err()
	}
	return err
}

// logDensity returns ln(prior^priorPower × likelihood^power) at each point, on all cores.
func logDensity(t sampler.Target, x *mat.Dense, priorPower, power float64) ([]float64, error) {
	const batch = 64
	density := make([]float64, linalg.Rows(x))
	t.LogPrior(density, x)
	inside := lists.Where(len(density), func(i int) bool { return !math.IsInf(density[i], -1) })
	batches := slices.Collect(slices.Chunk(inside, batch))
	return density, parallel.Try(context.Background(), len(batches), func(b int) error {
		rows := batches[b]
		logLikelihood := make([]float64, len(rows))
		err := t.LogLikelihood(logLikelihood, linalg.PickRows(x, rows))
		for i, row := range rows {
			density[row] = priorPower*density[row] + power*logLikelihood[i]
		}
		return err
	})
}
