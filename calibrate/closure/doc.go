// Package closure tests an analysis on made-up data whose parameters are known.
//
// If a truth is drawn from the prior and data from the likelihood, the truth's
// rank among the posterior's draws is uniform (Talts et al. 2018,
// arXiv:1804.06788). [Run] collects such ranks, from the model's own predictions
// or from held-out runs of the simulator, and [Judge] tests them.
package closure
