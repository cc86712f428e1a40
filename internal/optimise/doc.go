// Package optimise finds local optima. Each method uses what its caller can afford:
//
//   - [Newton] needs the exact Hessian of a concave function, and allocates nothing.
//   - [TrustRegion] needs an estimate of the Hessian, and keeps within bounds.
//   - [BFGS] needs only gradients, and evaluates its line search as one batch.
//   - [BoundedBFGS] needs only gradients, keeps within bounds, and evaluates about one point a step.
//   - [Compass] needs only values, and finds a few coordinates roughly.
//
// A [Peak] examines a maximum that one of them has found.
//
// Gonum's optimisers take no bounds and no batches, and start goroutines on every call.
package optimise
