// Package fit finds frequentist intervals around a best fit.
//
// [Run] maximises a posterior's density on each parameter's own scale. With flat
// priors that is the maximum of the likelihood, in which a nuisance's prior stands
// for an auxiliary measurement. It gives Wald, profile and parametric bootstrap
// intervals, and measures the coverage of each on simulated data.
package fit
