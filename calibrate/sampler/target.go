package sampler

import "gonum.org/v1/gonum/mat"

// Target is a posterior to sample: a normalised prior times a normalised
// likelihood. A batch of points is a matrix with one row per point.
//
// Every method is safe for concurrent use, and a point's value does not depend
// on the batch that it is in. A log density of −Inf or NaN rejects the point.
type Target interface {
	// Bounds returns the box that holds the prior. An edge may be infinite.
	Bounds() (low, high []float64)
	// FromUnit maps points that are uniform in the unit cube to draws from the
	// prior. Where constraints cut the prior, it maps to the prior before the
	// cut, and LogPrior is −Inf at the points to discard.
	FromUnit(dst, unit *mat.Dense)
	// LogPrior stores each point's log prior density in dst.
	LogPrior(dst []float64, x *mat.Dense)
	// LogLikelihood stores each point's log likelihood in dst. It is asked only
	// about points where the prior is positive. An error ends the sampling.
	LogLikelihood(dst []float64, x *mat.Dense) error
}

// Gradient stores a function's value at each point in dst, and its gradient in
// the matching row of grad. A component that is not finite is found by finite differences.
type Gradient func(dst []float64, grad, x *mat.Dense)

// Differentiable is a [Target] that may know its exact gradients. Samplers use
// finite differences, or moves without gradients, for any other.
type Differentiable interface {
	Target
	// Gradients returns the gradients of LogPrior and LogLikelihood. Either is
	// nil when it is not known.
	Gradients() (prior, likelihood Gradient)
}

// Approximable is a [Target] that may have a cheap approximate log likelihood.
// Samplers use that only to warm up and to propose moves, which they accept on the
// exact density, so its errors cost efficiency and never accuracy.
type Approximable interface {
	Target
	// Approximates reports whether it has one.
	Approximates() bool
	// Approximate returns a deterministic approximation that is best near the given points. A rough
	// one may err by a fraction of the log likelihood's spread over them, and the other by a fraction of 1.
	Approximate(near *mat.Dense, rough bool) Approximation
}

// Approximation is a cheap log likelihood.
type Approximation struct {
	// Likelihood also takes a nil matrix for the gradients.
	Likelihood Gradient
	// Error estimates the sd of its error, and Cost its time as a share of the exact likelihood's.
	Error, Cost float64
}

// Generative is a [Target] that can simulate data, for likelihood-free methods.
type Generative interface {
	Target
	// Distance simulates one data set at each point, with that point's seed, and
	// stores its distance from the measured data in dst.
	Distance(dst []float64, x *mat.Dense, seeds []uint64) error
}

// Costly is a [Target] that can say when its likelihood takes hundreds of times longer than usual, as with a
// shared discrepancy. Samplers then make no more draws than they are asked for, and expect a funnel.
type Costly interface {
	Target
	Costly() bool
}
