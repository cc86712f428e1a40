// Package sampler draws from a posterior that it knows only as a [Target].
//
// [Run] offers fifteen methods behind one set of [Options], one stopping rule and
// one [Result]. Each runs at least four populations that never exchange points,
// and stops when every parameter has the asked effective sample size with an
// R-hat below [MaxRhat] across them. [Maximise] finds a best fit and its Hessian.
//
// The methods are built from a few shared parts:
//
//   - A worker evaluates one population's points in batches, in free coordinates
//     that have no bounds.
//   - A move advances a batch of walkers by one step. A kernel holds what tunes
//     it: frames and a mixture fitted to the points, and step sizes.
//   - The annealer carries particles from the prior to the posterior with any move.
//   - Markov chains keep their steps in a record, and weighted draws gather in
//     hauls. Both become equally weighted chains, which one set of diagnostics judges.
//   - The driver runs a method round by round. Between rounds it reports progress,
//     heeds cancellation and saves checkpoints.
//
// A new Markov chain method is a move, a recipe and a line in the table of methods.
package sampler
