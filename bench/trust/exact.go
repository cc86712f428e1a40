package trust

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/rng"
)

// exact is a trial's posterior over the unit cube, with the noiseless simulator in
// place of an emulator. It shares only the sampler with the pipeline.
type exact struct{ *trial }

func (e exact) Bounds() (low, high []float64) {
	return make([]float64, len(e.truth)), slices.Repeat([]float64{1}, len(e.truth))
}

func (exact) FromUnit(dst, unit *mat.Dense) { dst.Copy(unit) }

func (exact) LogPrior(dst []float64, _ *mat.Dense) { clear(dst) }

func (e exact) LogLikelihood(dst []float64, x *mat.Dense) error {
	for i := range dst {
		dst[i] = math.Inf(-1)
		if expected := e.expected(x.RawRowView(i)); expected != nil {
			dst[i] = e.data.logLikelihood(expected)
		}
	}
	return nil
}

// describe samples the posterior well enough for sds of about 5%. It returns nil if that is not cheap.
func (e exact) describe(ctx context.Context) ([]calibrate.Summary, error) {
	options := sampler.Options{ESS: 200, Budget: 300_000, Quick: true}
	result, err := sampler.Run(ctx, e, options, rng.Seed(e.seed, "exact"), sampler.Hooks{})
	if err != nil || !result.Converged {
		return nil, err
	}
	return describe(result.Draws), nil
}

// compareWidths fills in the outcome's widths.
func (o *outcome) compareWidths(ctx context.Context) error {
	if o.posterior == nil || o.realisation != nil {
		return nil
	}
	reference, err := exact{o.trial}.describe(ctx)
	for j, s := range reference {
		o.widths = append(o.widths, o.posterior[j].SD/s.SD)
	}
	return err
}
