package report

import "gonum.org/v1/gonum/mat"

// Report is everything that the page and the figures show.
type Report struct {
	Title    string
	Verdict  string // pass, warn or fail; empty for a page that only compares
	Findings []Finding
	Headline []Fact // a few key numbers, under the verdict

	// Posteriors has one entry for a run. Several are overlaid in the corner
	// plot, with their parameters matched by name.
	Posteriors []Posterior
	Derived    []Quantity
	Curves     []Curve
	Systems    []System
	Sampling   []Fact // method, burn-in and the like

	Closure     []Closure
	Fit         []Table   // the best fit and its intervals
	FitFindings []Finding // they speak of the fit alone, and are no part of the verdict
	Sensitivity *Sensitivity
	Waves       []Wave
	Comparison  []Table // Bayes factors, shifts and model averages

	Provenance []Fact
	Checksums  []Fact // file name and checksum
	Workflow   string // the text of the workflow file
}

// Finding is one thing that a check noticed, and what to do about it.
type Finding struct {
	Level           string // fail, warn or note
	Message, Advice string
}

// Fact is a named value, already formatted.
type Fact struct{ Name, Value string }

// Table is text in rows, the first column naming the row.
type Table struct {
	Caption string
	Header  []string
	Rows    [][]string
}

// Posterior holds equally weighted draws.
type Posterior struct {
	Name       string // shown when several are overlaid
	Parameters []Parameter
	// Draws has a column per parameter and a row per draw, chain after chain.
	// Within a chain, row t·Walkers + w is step t of walker w.
	Draws           *mat.Dense
	Chains, Walkers int
}

// Quantity summarises the posterior of one number.
type Quantity struct {
	Name, Label      string
	Mean, SD         float64
	Median, Q05, Q95 float64
	ESS, Rhat        float64 // zero when unknown
}

// Parameter is a sampled quantity.
type Parameter struct {
	Quantity
	Low, High float64 // hard bounds, which may be infinite
	Log       bool    // drawn on a logarithmic axis
	PriorText string  // the prior in words
	// Prior is the marginal prior density of the value, normalised. Where it has
	// no closed form, leave it nil and give PriorDraws.
	Prior      func(value float64) float64
	PriorDraws []float64
}

// Band is a median and a 90% interval at each of several points.
type Band struct{ Q05, Median, Q95 []float64 }

// Curve is a derived function of one variable.
type Curve struct {
	Name, Label      string
	Over             string // the variable's label
	X                []float64
	Prior, Posterior Band // the prior may be empty
}

// System is one simulator with its data. Emulator and Design are nil when the
// simulator itself was calibrated.
type System struct {
	Name     string // empty when there is only one
	Data     *Data
	Emulator *Emulator
	Design   *Design
}

// Data holds measurements and predictions, one entry per observable.
type Data struct {
	Facts []Fact
	// GroupNotes holds a short line, such as a test of fit, to go under a group's name.
	GroupNotes map[string]string

	Observables   []string
	Groups        []string  // may be nil
	X             []float64 // may be nil, or NaN where absent
	Values, Sigma []float64
	// Prior and Posterior predict the simulator's mean. The prior may be empty.
	Prior, Posterior Band
	// Pulls are (data − prediction) in units of the total standard deviation.
	Pulls []float64
}

// Emulator holds the validation of an emulator.
type Emulator struct {
	Facts       []Fact
	Observables []string
	// Truth, Mean and SD have a row per validation run and a column per observable.
	Truth, Mean, SD *mat.Dense
	// NRMSE and Coverage90 have one entry per observable.
	NRMSE, Coverage90 []float64
	// Explained is each kept component's share of the variance.
	Explained []float64
}

// Design holds the points at which the simulator ran.
type Design struct {
	Parameters []Parameter // only names, labels, bounds and scales are used
	Points     *mat.Dense  // a row per run
	Failed     []int       // rows of runs that failed
	Wild       []int       // rows of runs set aside as outliers
	// Waves holds the number of rows in each wave, in order. It may be nil.
	Waves []int
}

// Closure holds calibrations to simulated data whose parameters are known.
type Closure struct {
	Scores     Table    // whose caption heads the suite
	Parameters []string // names
	// Ranks has a row per trial and a column per parameter: the share of the
	// posterior that lies below the true value.
	Ranks *mat.Dense
}

// Sensitivity says which data constrain which parameters. Any part may be empty.
type Sensitivity struct {
	Parameters, Observables []string // names
	// First and Total are Sobol indices, a row per observable and a column per parameter.
	First, Total *mat.Dense
	// Information is each parameter's gain from prior to posterior, in bits.
	Information []float64
	// GroupInformation has a row per group and a column per parameter: the bits
	// lost when the group is left out.
	Groups           []string
	GroupInformation *mat.Dense
	Tables           []Table
}

// Wave is the state of an adaptive design after one batch of runs.
type Wave struct {
	Runs int // in all waves so far
	// EmulatorShare is the emulator's part of the likelihood's variance, from 0 to 1.
	EmulatorShare float64
	// Shift is how far the posterior moved since the wave before, in its own
	// standard deviations. It is ignored for the first wave.
	Shift      float64
	Parameters []Quantity // the same ones in every wave
}
