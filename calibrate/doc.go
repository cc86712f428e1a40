// Package calibrate turns priors, measurements and a model into a posterior,
// and says whether to trust it.
//
// The steps are those of a paper's methods section:
//
//   - [NewPrior] takes the parameters with their priors and constraints.
//   - [NewData] takes measurements and their [ErrorModel].
//   - [Emulated] or [Direct] compares one set of data with a model, as a [Term].
//   - [NewPosterior] multiplies the prior by any number of terms.
//   - [Posterior.Calibrate] samples it.
//   - [Posterior.Summarise], [Posterior.Derive] and [Posterior.Assess] describe
//     and check the result, and [Verdict] sums up the findings.
//
// Priors and likelihoods are normalised, in the data's own units, so that the
// evidence can be compared between models. Every error is a standard deviation.
//
// Samplers see working coordinates, in which each range is [0, 1]. Results are
// in parameter values. All types are safe for concurrent use once made.
package calibrate
