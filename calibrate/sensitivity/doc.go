// Package sensitivity measures how a calibration depends on its inputs.
//
// [Sobol] splits each observable's variance over the prior among the parameters,
// and [Responses] gives its slopes at the posterior. [Constrain] measures what was
// learnt about each parameter, and what each group of data adds.
package sensitivity
