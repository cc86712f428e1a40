package emulator

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
)

// This file declares the planned API so that its callers compile. It goes when the bodies arrive.

type Runs struct {
	Space        design.Space
	Observables  []string
	X, Y, Errors *mat.Dense
}
type Options struct {
	Preset     string   `yaml:"preset,omitempty"`
	Components int      `yaml:"components,omitempty"`
	Variance   float64  `yaml:"variance,omitempty"`
	Kernel     string   `yaml:"kernel,omitempty"`
	Mean       string   `yaml:"mean,omitempty"`
	Transform  string   `yaml:"transform,omitempty"`
	Noise      string   `yaml:"noise,omitempty"`
	Inputs     []string `yaml:"inputs,omitempty"`
	Hide       []string `yaml:"hide,omitempty"`
}
type Reduction struct{}
type Model struct{ Emulator }
type Prediction struct{ Mean, SD, Q05, Q95 *mat.Dense }
type ObservableScore struct {
	Name                                        string
	NRMSE, Coverage90, ResidualMean, ResidualSD float64
}
type Validation struct {
	Method                    string
	NRMSE, NMedAE, Coverage90 float64
	Observables               []ObservableScore
	Runs                      []int
	Truth, Mean, SD           *mat.Dense
}
type Info struct {
	Components           int `json:"components"`
	Explained            []float64
	FailedRuns, WildRuns []int
	Runs                 int
	Choices, Notes       []string
}
type Array struct {
	Name       string
	Rows, Cols int
	Values     []float64
}
type Record struct {
	Header []byte
	Arrays []Array
}

func (o Options) Check(space design.Space) error        { return nil }
func CheckSize(runs, parameters, observables int) error { return nil }
func Transformable(value, sigma float64) bool           { return true }
func Reduce(runs Runs, o Options, transformable []bool) (*Reduction, error) {
	return nil, errors.ErrUnsupported
}
func Train(ctx context.Context, runs Runs, r *Reduction, o Options, progress func(done, total int)) (*Model, error) {
	return nil, errors.ErrUnsupported
}
func (m *Model) Predict(points *mat.Dense) Prediction { return Prediction{} }
func (m *Model) HeldOut(test Runs) Validation         { return Validation{} }
func (m *Model) LeaveOneOut(runs Runs) Validation     { return Validation{} }
func (m *Model) Info() Info                           { return Info{} }
func (m *Model) Record() Record                       { return Record{} }
func (r *Reduction) Record() Record                   { return Record{} }
func RestoreReduction(Record) (*Reduction, error)     { return nil, errors.ErrUnsupported }
func Restore(Record) (*Model, error)                  { return nil, errors.ErrUnsupported }
