// Package builtin holds the simulators that come with emucal. A workflow names
// one with `builtin:`, and it then runs as a plugin like any other.
package builtin
