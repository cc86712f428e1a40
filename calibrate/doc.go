// Package calibrate is the statistical model of a calibration.
//
// [Run] takes a [Study] from runs and [Data] to a checked result. Its steps are
// those of a paper's methods section, and each can be taken by itself:
//
//   - [NewPrior] takes the parameters with their priors and constraints.
//   - [NewData] takes measurements and their [ErrorModel].
//   - [Emulated] or [Direct] compares one set of data with a model, as a [Term].
//   - [NewPosterior] multiplies the prior by any number of terms.
//   - [Posterior.Calibrate] samples it.
//   - [Posterior.Summarise] describes the draws, and [Posterior.Assess] hands
//     their figures to package check for a [Verdict].
//
// Priors and likelihoods are normalised, in the data's own units, so that the
// evidence can be compared between models. Every error is a standard deviation.
//
// Samplers see working coordinates, in which each range is [0, 1]. Results are
// in parameter values. All types are safe for concurrent use once made.
package calibrate
