// Package adaptive chooses where to run a simulator next, given the posterior so far.
//
// With λ the precision to which the data determine an emulator's component, and
// v the emulator's variance of it, that component's error costs ½ ln(1 + λv) of
// the data's information. [Propose] picks one run after another, each to cut
// that cost the most, summed over components and averaged over points that the
// data allow. A Gaussian process knows what a run will do to its variance before
// the run is made, so each pick allows for those before it and the wave spreads.
package adaptive
