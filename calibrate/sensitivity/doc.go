// Package sensitivity says which parameters move which observables, and which
// data constrain which parameters.
//
// [Sobol] splits each observable's variance over the prior among the parameters,
// and [Responses] gives its slopes at the posterior. [Information] measures what
// was learnt about each parameter, and [LeaveOut] what each group of data adds.
package sensitivity
