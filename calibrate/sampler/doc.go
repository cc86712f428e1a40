// Package sampler draws from a posterior that it knows only as a [Target].
//
// [Run] offers fifteen methods behind one set of [Options], one stopping rule and
// one [Result]. Each runs at least four populations that never exchange points.
// It stops when every parameter has the asked effective sample size and an R-hat
// below [MaxRhat]. [Maximise] finds a best fit and its covariance.
//
// The methods are built from a few shared parts:
//
//   - A worker evaluates one population's points in batches, in unconstrained coordinates.
//   - A move advances a batch of walkers by one step. A kernel holds its tuning:
//     step sizes, and a Gaussian and a mixture that are fitted to the points.
//   - The annealer carries particles from the prior to the posterior with any move.
//   - Markov chains are stored by a recorder, and weighted samples are resampled.
//     Both become equally weighted chains, which get the same diagnostics.
//   - [Run] advances a method in short rounds. Between rounds it reports progress,
//     checks for cancellation and saves checkpoints.
//
// A new Markov chain method is a move, a chainConfig and a line in the table of methods.
package sampler
