package calibrate

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
)

var errPending = errors.New("calibrate: not implemented yet")

// Measurements are measured values with their errors.
type Measurements struct {
	// System names the set where there are several; it prefixes default nuisance names.
	System      string
	Observables []string
	Values      []float64
	// Sigma is the uncorrelated error: the `stat` column, or else `sigma`.
	Sigma       []float64
	Systematics []Source
	// Covariance, in the order of Observables, replaces Sigma and Systematics.
	Covariance *mat.Dense
	// Groups and X are optional.
	Groups []string
	X      []float64
	// Files, Lines (per observable) and CovarianceFile are optional, for messages.
	Files          []string
	Lines          []int
	CovarianceFile string
}

// Source is a systematic error, named without the sys_ prefix.
type Source struct {
	Name   string
	Errors []float64
}

// Data are measurements under an error model.
type Data struct{}

// NewData checks everything that can be checked before any run.
func NewData(m Measurements, model ErrorModel) (*Data, error) { return nil, errPending }

// Sigma returns each measurement's total standard deviation (for emulator.Transformable).
func (d *Data) Sigma() []float64 { return nil }

// Nuisances returns the parameters that the error model adds.
func (d *Data) Nuisances() []Parameter { return nil }

// Model is a simulator that is called directly. Points are parameter values, one per row.
type Model struct {
	Parameters []string
	// Observables name the columns of a prediction; nil means those of the data.
	Observables []string
	// Predict fills a row of dst per point; NaN rejects that point, an error ends the sampling.
	Predict func(dst, points *mat.Dense) error
	// Jacobian, optional, also fills jacobian: column j·d + p is ∂y_j/∂θ_p.
	Jacobian func(dst, jacobian, points *mat.Dense)
	// Simulate, for abc, is Predict with a seed per point.
	Simulate func(dst, points *mat.Dense, seeds []uint64) error
}

// Term is the likelihood of one set of data.
type Term struct{}

// Emulated compares data with an emulator.
func Emulated(e emulator.Emulator, data *Data) (*Term, error) { return nil, errPending }

// Direct compares data with a model that is called at every point.
func Direct(model Model, data *Data) (*Term, error) { return nil, errPending }

// Renamed maps the model's parameter names to the prior's.
func (t *Term) Renamed(names map[string]string) *Term { return t }

// Posterior is a sampler.Target in working coordinates.
type Posterior struct{ *Prior }

// NewPosterior appends the terms' nuisances to the prior's free parameters.
func NewPosterior(prior *Prior, terms ...*Term) (*Posterior, error) { return nil, errPending }

// Calibrate is sampler.Run with Draws and LogPrior in parameter values; columns as p.Parameters().
func (p *Posterior) Calibrate(ctx context.Context, o sampler.Options, seed uint64, hooks sampler.Hooks) (*sampler.Result, error) {
	return nil, errPending
}

// Summary describes the draws of one quantity.
type Summary struct {
	Name     string       `json:"name"`
	Label    string       `json:"label,omitempty"`
	Nuisance bool         `json:"nuisance,omitempty"`
	Mean     float64      `json:"mean"`
	SD       float64      `json:"sd"`
	Median   float64      `json:"median"`
	Q05      float64      `json:"q05"`
	Q95      float64      `json:"q95"`
	HPD90    [2]float64   `json:"hpd90"`
	Regions  [][2]float64 `json:"hpd90_regions,omitempty"`
	sampler.Diagnostics
}

// Summarise describes each parameter.
func (p *Posterior) Summarise(r *sampler.Result) []Summary { return nil }

// Band is the median and central 90% interval of a quantity.
type Band struct {
	Q05    float64 `json:"q05"`
	Median float64 `json:"median"`
	Q95    float64 `json:"q95"`
}

// Assessment is what the checks of a posterior found.
type Assessment struct {
	Fits     []Fit     `json:"fits"` // one per term
	Findings []Finding `json:"findings"`
}

// Fit compares one term's data with its predictions.
type Fit struct {
	System string `json:"system,omitempty"`
	ChiSquare
	Groups        []GroupFit      `json:"groups"`
	Observables   []ObservableFit `json:"observables"`
	EmulatorShare float64         `json:"emulator_share"`
}

// ChiSquare is a test of fit.
type ChiSquare struct {
	Chi2 float64 `json:"chi2"`
	DOF  float64 `json:"dof"`
	P    float64 `json:"p"`
}

// GroupFit is the test of one group.
type GroupFit struct {
	Name string `json:"name"`
	ChiSquare
}

// ObservableFit compares one measurement with its predictions.
type ObservableFit struct {
	Name          string  `json:"name"`
	Group         string  `json:"group"`
	X             float64 `json:"x"`
	Value         float64 `json:"value"`
	Sigma         float64 `json:"sigma"`
	Prior         Band    `json:"prior"`
	Posterior     Band    `json:"posterior"`
	Pull          float64 `json:"pull"`
	EmulatorShare float64 `json:"emulator_share"`
}

// Assess runs the predictive, edge and convergence checks on a result of Calibrate.
func (p *Posterior) Assess(r *sampler.Result, seed uint64) (*Assessment, error) {
	return nil, errPending
}

// EmulatorScores are what the verdict needs of an emulator's training and validation.
type EmulatorScores struct {
	System            string
	Runs, Failed      int // Runs includes the failed ones
	Tested            int // runs behind the two scores
	NRMSE, Coverage90 float64
	Share             float64 // Fit.EmulatorShare
}

// Findings judges the scores.
func (s EmulatorScores) Findings() []Finding { return nil }

// Derived is one entry of `derived:`; a bare string is short for {formula: string}.
type Derived struct {
	Formula string `json:"formula" yaml:"formula"`
	Label   string `json:"label,omitempty" yaml:"label,omitempty"`
	Over    *Over  `json:"over,omitempty" yaml:"over,omitempty"`
}

// Over is the variable of a curve.
type Over struct {
	Name   string    `json:"name" yaml:"name"`
	Range  []float64 `json:"range" yaml:"range"`
	Points int       `json:"points,omitempty" yaml:"points,omitempty"`
	Scale  string    `json:"scale,omitempty" yaml:"scale,omitempty"`
}

// CheckDerived reports mistakes in derived quantities before any run.
func CheckDerived(derived map[string]Derived, parameters []Parameter) error { return nil }

// Quantity is a derived number.
type Quantity struct {
	Summary
	Prior Band      `json:"prior"`
	Draws []float64 `json:"-"`
}

// Curve is a derived function of one variable.
type Curve struct {
	Name      string    `json:"name"`
	Label     string    `json:"label,omitempty"`
	Variable  string    `json:"variable"`
	X         []float64 `json:"x"`
	Prior     []Band    `json:"prior"`
	Posterior []Band    `json:"posterior"`
}

// Derivation holds the derived quantities, sorted by name.
type Derivation struct {
	Quantities []Quantity `json:"quantities,omitempty"`
	Curves     []Curve    `json:"curves,omitempty"`
	Findings   []Finding  `json:"findings,omitempty"`
}

// Derive evaluates derived quantities on a result of Calibrate.
func (p *Posterior) Derive(derived map[string]Derived, r *sampler.Result, seed uint64) (*Derivation, error) {
	return nil, errPending
}
