// Package design chooses the points at which a simulator is run.
//
// A design is made in the unit cube, as a matrix with one row per point, and a
// [Space] maps it to parameter values on linear or logarithmic scales.
// A [Region] confines it to the points that meet some constraints.
package design
