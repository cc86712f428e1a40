package simulator

import (
	"context"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// MaxSeed is the largest seed that a simulator is given; the smallest is 1.
// Generators of the RANMAR family, as in Pythia, take none from 900,000,000 up,
// and many programs read 0 as "use the clock".
const MaxSeed = 899_999_999

// Simulator computes observables at points of a parameter space.
type Simulator interface {
	// Observables lists what each run returns, or is nil if only a run can tell.
	Observables() []string
	// Run simulates one point, given in the order of [Setup.Parameters]. It is
	// safe for concurrent use, and ends the run when ctx is done. A [*Failure] is
	// this run's own; any other error means that no run can be made at present.
	Run(ctx context.Context, point []float64, seed uint64) (Output, error)
	// Close ends every process that the simulator started.
	Close() error
}

// Output is what one run gave.
type Output struct {
	Names  []string
	Values []float64
	// Errors is nil, or holds each value's statistical error: NaN if it has none.
	Errors []float64
	// Log is the start and end of what the run printed. It is also set when the
	// run failed.
	Log string
}

// Failure is the error of a run that crashed or left no usable result.
type Failure struct{ Reason string }

func (f *Failure) Error() string { return f.Reason }

// Setup is what a simulator must know of the workflow around it.
type Setup struct {
	// Dir is the workflow's folder, to which paths are relative.
	Dir string
	// Parameters name the coordinates of a point.
	Parameters []string
	// Needed lists the observables that will be compared with data, if known.
	Needed []string
	// Emucal is the path of the emucal program, which serves the bundled
	// simulators as plugins and is the worker of cluster jobs. If it is empty the
	// bundled simulators run in this process.
	Emucal string
}

// adapter is one kind of simulator.
type adapter struct {
	key    string
	chosen func(Config) bool
	open   func(context.Context, Config, Setup) (Simulator, error)
}

var adapters = []adapter{
	{"builtin", func(c Config) bool { return c.Builtin != "" }, nil},
	{"plugin", func(c Config) bool { return c.Plugin != nil }, nil},
	{"command", func(c Config) bool { return c.Command != nil }, nil},
	{"dakota", func(c Config) bool { return c.Dakota != nil }, nil},
	{"umbridge", func(c Config) bool { return c.UMBridge != nil }, nil},
	{"formula", func(c Config) bool { return c.Formula != nil }, nil},
}

func (c Config) adapter() (adapter, error) {
	var (
		found       adapter
		all, chosen []string
	)
	for _, a := range adapters {
		all = append(all, a.key)
		if a.chosen(c) {
			found, chosen = a, append(chosen, a.key)
		}
	}
	switch len(chosen) {
	case 0:
		return found, fault.Setting("simulator", "needs one of %s", strings.Join(all, ", "))
	case 1:
		return found, nil
	}
	return found, fault.Setting("simulator", "has %s, but takes only one of them", strings.Join(chosen, " and "))
}
