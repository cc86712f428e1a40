// Package gp is Gaussian-process regression of one output on many inputs:
//
//	y(x) ~ GP(Mean, Amplitude·k(x, x′) + Trend·(1 + x̃·x̃′)) + scatter + known noise,
//
// where k is a [Kernel] with one length scale per input, x̃ is x less the runs'
// centre, the scatter has the fitted variance Noise, and each run may declare a
// known noise variance of its own. Predictions include the scatter, which stands
// for what the process cannot explain, and exclude the known noise.
//
// [Fit] chooses hyperparameters and [New] conditions on the runs. Inputs should
// span about one unit each. Functions keep, and never modify, the data they are
// given. A wrong shape panics; a failed factorisation is an error. A [GP] is
// safe for concurrent use.
//
// The formulas are those of Rasmussen and Williams, Gaussian Processes for
// Machine Learning (2006), chapters 2 and 5.
package gp
