// Package emucal is the front page of a module that calibrates expensive
// simulators against measurements. It has no code of its own; its example joins
// the packages that do, in the order of an analysis:
//
//   - [github.com/emucal/emucal/design] places the runs.
//   - [github.com/emucal/emucal/simulator] makes them with another program.
//   - [github.com/emucal/emucal/emulator] learns from them to predict the simulator.
//   - [github.com/emucal/emucal/calibrate] finds the posterior and checks it.
//
// [github.com/emucal/emucal/pipeline] does all of that from a workflow file, and
// keeps the results. The program in cmd/emucal is a thin layer over it.
package emucal
