// Package emulator learns a fast, probabilistic stand-in for a simulator from its runs.
//
// [Reduce] cleans the runs, transforms the observables and expresses them in a
// few components. [Train] fits a Gaussian process to each component. The
// resulting [Model] predicts every observable with its uncertainty, scores
// itself on held-out runs or by leaving each run out, and serves likelihoods as
// an [Emulator]. Whatever [Options] leave open is chosen from the training runs
// alone, and stated in [Info].
//
// Nothing here modifies its arguments, and results do not depend on the number of cores.
package emulator
