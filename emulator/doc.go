// Package emulator learns a fast, probabilistic predictor of a simulator from its runs.
//
// [Fit] does it in one call. Its steps can also be taken, and cached, one at a time:
//
//   - [Screen] finds the outliers, and the transforms that the runs prefer.
//   - [Screening.Veto] removes the transforms that the measurements rule out.
//   - [Screening.Reduce] expresses the observables in a few components.
//   - [Train] fits a Gaussian process to each component, and a network to each curve whose features move.
//
// The resulting [Model] predicts every observable with its uncertainty, scores
// itself, and serves likelihoods as an [Emulator]. Whatever [Options] leave open
// is chosen from the training runs alone, and stated in [Info].
//
// Nothing here modifies its arguments, and results do not depend on the number of cores.
package emulator
