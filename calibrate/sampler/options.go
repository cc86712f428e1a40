package sampler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// Limits of a run.
const (
	// MaxDimension is the largest number of parameters. The moves keep dense
	// matrices over them.
	MaxDimension           = 500
	maxESS, maxPopulations = 1_000_000, 256
)

// Options is the `sampler:` section of a workflow. The zero value is the default.
type Options struct {
	// Method is one of [Methods]; auto when empty.
	Method string `json:"method,omitempty" yaml:"method,omitempty" jsonschema:"description=The inference method; auto by default."`
	// ESS is the bulk effective sample size that every parameter must reach.
	ESS int `json:"ess,omitempty" yaml:"ess,omitempty" jsonschema:"description=Run until every parameter has this bulk effective sample size; 1000 by default."`
	// Populations is the number of independent populations, or chains.
	Populations int `json:"populations,omitempty" yaml:"populations,omitempty" jsonschema:"description=Independent populations (chains); 4 by default and at least."`
	// Budget is the number of evaluations after which a run stops unconverged.
	Budget int64 `json:"budget,omitempty" yaml:"budget,omitempty" jsonschema:"description=Likelihood evaluations after which an unconverged run stops; by default 10000 times ess and at least 10 million."`
	// Tolerance is the distance within which abc accepts simulated data. When it
	// is zero, abc lowers it for as long as simulations are still accepted.
	Tolerance float64 `json:"tolerance,omitempty" yaml:"tolerance,omitempty" jsonschema:"description=For abc: the distance within which simulated data are accepted; chosen by default."`
	// Quick shortens a Markov chain method's warm-up, relaxes its R-hat and leaves
	// out the evidence. It is for studies that repeat a calibration many times.
	Quick bool `json:"-" yaml:"-"`
	// searchModes keeps a quick run's search for modes.
	searchModes bool
}

// shortESS gives the worst parameter's mean to 5% of its sd.
const shortESS = 400

// Shortened returns the options for one of a series of runs whose draws only give one figure
// for each parameter. The default method is then quick where it is dear: under an emulator of many parameters.
func (o Options) Shortened(t Target) Options {
	p := newProblem(t)
	if o.ESS = 0; o.withDefaults().Method == "auto" && p.expensive() {
		o.ESS, o.Quick, o.searchModes = shortESS, true, true
	}
	return o
}

func (o Options) withDefaults() Options {
	o.Method = cmp.Or(o.Method, "auto")
	o.ESS = cmp.Or(o.ESS, defaultESS)
	o.Populations = cmp.Or(o.Populations, minPopulations)
	o.Budget = cmp.Or(o.Budget, budgetPerSample*int64(max(o.ESS, defaultESS)))
	return o
}

// Check reports a wrong setting, or a method that cannot handle this many
// sampled parameters, as a [fault.Input]. It evaluates nothing.
func (o Options) Check(dimension int) error {
	o = o.withDefaults()
	i := slices.Index(Methods(), o.Method)
	switch {
	case i < 0:
		return fault.Setting("sampler.method", "unknown method %q", o.Method).
			WithFix("Did you mean %s? The methods are %s.", fault.Nearest(o.Method, Methods()), strings.Join(Methods(), ", "))
	case o.ESS < minESS || o.ESS > maxESS:
		return fault.Setting("sampler.ess", "%d is not between %d and %d", o.ESS, minESS, maxESS).
			WithFix("1000 gives means to 3%% of the posterior's sd.")
	case o.Populations < minPopulations || o.Populations > maxPopulations:
		return fault.Setting("sampler.populations", "%d is not between %d and %d", o.Populations, minPopulations, maxPopulations).
			WithFix("Convergence is judged by comparing independent populations; leave the key out for %d.", minPopulations)
	case o.Budget < 0:
		return fault.Setting("sampler.budget", "the number of evaluations must be positive, not %d", o.Budget)
	case !(o.Tolerance >= 0):
		return fault.Setting("sampler.tolerance", "a distance must be positive, not %g", o.Tolerance)
	case o.Tolerance > 0 && o.Method != "abc":
		return fault.Setting("sampler.tolerance", "only the method abc has a tolerance").WithFix("Remove the key.")
	case dimension < 1 || dimension > MaxDimension:
		return fault.Setting("parameters", "%d parameters are free, and sampling needs 1 to %d", dimension, MaxDimension)
	case methods[i].limit > 0 && dimension > methods[i].limit:
		return fault.Setting("sampler.method", "%s cannot handle %d parameters: %s", o.Method, dimension, methods[i].why).
			WithFix("It takes at most %d. Use method: auto.", methods[i].limit)
	}
	return nil
}
