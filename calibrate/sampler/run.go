package sampler

import (
	"context"
	"errors"
)

// Run samples the target until every parameter has the asked effective sample
// size and an R-hat below [MaxRhat], or until the budget is spent. The result
// depends only on the target, the options and the seed.
func Run(ctx context.Context, t Target, o Options, seed uint64, hooks Hooks) (*Result, error) {
	return nil, errors.ErrUnsupported
}

// Diagnose judges any quantity computed from the draws, given one value per row
// of r.Draws.
func (r *Result) Diagnose(values []float64) Diagnostics { return Diagnostics{} }
