package plugins

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/emucal/emucal/internal/curve"
)

// Model is a simulator written as one Go function.
type Model struct {
	// Parameters are those that Run needs. A workflow that lacks one is refused
	// before any run.
	Parameters []string
	// Observables name the values of a [Result], in order.
	Observables []string
	// Curves name those of a [Result].
	Curves []string
	// Version tells the runs of a bundled model from those of its earlier forms:
	// change it whenever Run's values change. A plugin that is a program of its
	// own is known by that program's contents instead.
	Version string
	// Run simulates one point, and gives the same result for the same point and
	// seed. An error fails that run alone. Run should return soon after ctx is
	// done, and be safe for concurrent use.
	Run func(ctx context.Context, parameters map[string]float64, seed uint64) (Result, error)
}

// Result is what one run found.
type Result struct {
	// Values has one entry for each of the model's observables.
	Values []float64
	// Errors holds the statistical standard deviation of each value, or is nil.
	Errors []float64
	// Curves are the outputs that have a coordinate.
	Curves []Curve
}

// Curve has a Name, and Values and perhaps Errors at the points X, which may differ between runs.
type Curve = curve.Curve

// Call is Run with a panic turned into an error that carries the stack.
func (m Model) Call(ctx context.Context, parameters map[string]float64, seed uint64) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return m.Run(ctx, parameters, seed)
}
