// Package pca finds the principal components of a table of runs.
//
// With n runs of m observables, the standardised table is decomposed as
//
//	(Y − Centre)/Scale = Scores · diag(SD) · Axes + what Residual measures,
//
// its singular value decomposition, with scores of unit sample variance. The
// leading components are kept for emulation, and the others give the covariance
// of what is dropped. No function modifies its arguments.
package pca
