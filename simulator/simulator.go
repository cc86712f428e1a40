package simulator

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
)

// MaxSeed is the largest seed that a simulator is given; the smallest is 1.
// Generators of the RANMAR family, as in Pythia, take none from 900,000,000 up,
// and many programs read 0 as "use the clock".
const MaxSeed = 899_999_999

// Seed returns the seed that a simulator is given for one replicate of a point.
func Seed(point uint64, replicate int) uint64 {
	// A stride that shares no factor with MaxSeed never gives two replicates one
	// seed, and a long one keeps poor generators from starting side by side.
	const stride = 556_230_589
	return 1 + (point%MaxSeed+uint64(replicate)*stride)%MaxSeed
}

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
	// Curves are the outputs that have a coordinate.
	Curves []Curve
	// Coordinates were found beside columns that are read by row number.
	Coordinates []Coordinate
	// Log is the start and end of what the run printed. It is also set when the
	// run failed.
	Log string
}

// Failure is the error of a run that crashed or left no usable result.
type Failure struct {
	Reason string
	// Killed says that a signal may have ended the run.
	Killed bool
}

func (f *Failure) Error() string { return f.Reason }

func failuref(format string, args ...any) *Failure {
	return &Failure{Reason: fmt.Sprintf(format, args...)}
}

// check fails an output whose names and numbers do not pair up.
func (o Output) check() error {
	switch {
	case len(o.Values)+len(o.Curves) == 0:
		return failuref("it gave no values")
	case len(o.Values) != len(o.Names):
		return failuref("it gave %d values for %d observables", len(o.Values), len(o.Names))
	case len(o.Errors) > 0 && len(o.Errors) != len(o.Values):
		return failuref("it gave %d errors for %d values", len(o.Errors), len(o.Values))
	}
	seen := make(map[string]bool, len(o.Names))
	names := o.Names
	for _, c := range o.Curves {
		if err := c.Check(); err != nil {
			return failuref("%v", err)
		}
		names = append(slices.Clip(names), c.Name+"[x]")
	}
	for i, name := range names {
		if seen[name] && !isJump(names, i) {
			return failuref("it gave %q twice", name)
		}
		seen[name] = true
	}
	return nil
}

// isJump reports whether name i is the second of two in a row for one point of a curve.
func isJump(names []string, i int) bool {
	_, _, isPoint := curve.Parse(names[i])
	return isPoint && slices.Index(names, names[i]) == i-1
}

// Setup is what a simulator must know of the workflow around it.
type Setup struct {
	// Dir is the workflow's folder, to which paths are relative.
	Dir string
	// Parameters name the coordinates of a point.
	Parameters []string
	// Needed lists the observables that will be compared with data, if known.
	Needed []string
	// Ignore lists files and folders that belong to the analysis: the workflow file,
	// its data and tables, and the results. Such a file is part of the simulator
	// only if the simulator gives its full name, and such a folder never is.
	Ignore []string
	// Emucal is the path of the emucal program, which serves the bundled
	// simulators as plugins and is the worker of cluster jobs. If it is empty the
	// bundled simulators run in this process.
	Emucal string
}

// Open starts the simulator that a workflow describes. It makes no run, but
// refuses what it can already tell would not work.
func Open(ctx context.Context, config Config, setup Setup) (Simulator, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	kind, err := config.adapter()
	if err != nil {
		return nil, err
	}
	if setup.Dir, err = filepath.Abs(setup.Dir); err != nil {
		return nil, err
	}
	opened, err := kind.open(ctx, config, setup)
	if err != nil {
		return nil, err
	}
	if config.X != nil && config.Formula == nil {
		opened = onGrid{opened, *config.X}
	}
	if err := checkOffered("simulator."+kind.key, opened, setup.Needed); err != nil {
		return nil, errors.Join(opened.Close(), err)
	}
	return opened, nil
}

// firstAbsent returns the first of names that is not among known.
func firstAbsent(names, known []string) (string, bool) {
	places := placesOf(known)
	for _, name := range names {
		if _, ok := places[name]; !ok {
			return name, true
		}
	}
	return "", false
}

func placesOf(names []string) map[string]int {
	places := make(map[string]int, len(names))
	for i, name := range names {
		places[name] = i
	}
	return places
}

// named pairs a point's values with the parameters' names.
func (s Setup) named(point []float64) map[string]float64 {
	values := make(map[string]float64, len(point))
	for j, name := range s.Parameters {
		values[name] = point[j]
	}
	return values
}

// adapter is one kind of simulator.
type adapter struct {
	key    string
	chosen func(Config) bool
	open   func(context.Context, Config, Setup) (Simulator, error)
}

var adapters = []adapter{
	{"builtin", func(c Config) bool { return c.Builtin != "" }, openBuiltin},
	{"plugin", func(c Config) bool { return c.Plugin != nil }, openPlugin},
	{"command", func(c Config) bool { return c.Command != nil }, openCommand},
	{"dakota", func(c Config) bool { return c.Dakota != nil }, openDakota},
	{"umbridge", func(c Config) bool { return c.UMBridge != nil }, openUMBridge},
	{"formula", func(c Config) bool { return c.Formula != nil }, openFormula},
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
