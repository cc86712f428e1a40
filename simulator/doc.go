// Package simulator puts any model behind one interface: a program that reads and
// writes files, a Dakota driver, a plugin, a UM-Bridge server, or formulas.
//
// [Open] gives a [Simulator], which makes single runs, and [Config.Describe] says
// what decides their results. Package campaign makes many runs and keeps them;
// [Direct] evaluates a cheap model for a sampler and keeps nothing.
//
// A new kind of simulator is a file with its open function, a field of [Config],
// and a line in the table of adapters.
package simulator
