package workflow

import (
	"fmt"
	"reflect"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/simulator"
)

// Workflow describes one analysis.
type Workflow struct {
	// Title heads the report.
	Title string `yaml:"title,omitempty"`
	// Seed decides every random number, from the design to the sampler. The default is 1.
	Seed uint64 `yaml:"seed,omitempty"`
	// Parameters is a list, or the path of a table with name, low, high and optionally scale and label.
	Parameters Parameters `yaml:"parameters,omitempty"`
	// Prior makes the posterior of an earlier analysis the prior.
	Prior           *Prior `yaml:"prior,omitempty"`
	calibrate.Joint `yaml:",inline"`
	Sections        `yaml:",inline"`
	// Systems are simulators with data of their own that share parameters, each under its name.
	Systems map[string]Member `yaml:"systems,omitempty"`
	// Executor says where runs happen. The default is this machine.
	Executor simulator.Executor `yaml:"executor,omitempty"`
	// Sampler chooses the method of inference and when it stops.
	Sampler sampler.Options `yaml:"sampler,omitempty"`
	// Derived holds formulas of the parameters and outputs to report, as numbers or as curves.
	Derived map[string]calibrate.Derived `yaml:"derived,omitempty"`
	// Figures sets the titles, axes and band levels of groups and derived curves, each under its name or a pattern.
	Figures map[string]Panel `yaml:"figures,omitempty"`

	source
}

// Sections describe one system: where its runs come from, how they are emulated
// and what they are compared with.
type Sections struct {
	// Design says at how many points the simulator runs.
	Design *Design `yaml:"design,omitempty"`
	// Simulator says how to compute the observables at a point.
	Simulator *simulator.Config `yaml:"simulator,omitempty"`
	// Runs names the tables of runs that already exist, in place of a design and a simulator.
	Runs *Tables `yaml:"runs,omitempty"`
	// Validation names the tables of further runs, on which the emulator is tested.
	Validation *Tables `yaml:"validation,omitempty"`
	// Related lists cheaper or similar simulators, from whose runs the emulator learns.
	Related []Related `yaml:"related,omitempty"`
	// Data names the measurements and describes their errors.
	Data *Data `yaml:"data,omitempty"`
	// Predict names tables of rows to predict and to show in the report. Those that have values test the prediction.
	Predict Paths `yaml:"predict,omitempty"`
	// Emulator overrides the choices that are otherwise made for accuracy. With none, the simulator itself is calibrated.
	Emulator *Emulator `yaml:"emulator,omitempty"`
}

// Member is one entry of `systems:`. A design, simulator, related or emulator that it
// leaves out is the workflow's own.
type Member struct {
	Sections `yaml:",inline"`
	// Rename maps a name that this system's tables or simulator use to the workflow's parameter.
	Rename map[string]string `yaml:"rename,omitempty"`
	// Without lists the workflow's parameters on which this system does not depend.
	Without []string `yaml:"without,omitempty"`
}

// Parameters is the list of parameters, and the table that it came from, if any.
type Parameters struct {
	Table string
	// List holds them as they are inferred: over their priors' ranges, and with any that other
	// results supply. Declared holds them as they were written.
	List, Declared []calibrate.Parameter
}

// Unlabelled returns the list without its labels, which no result depends on.
func (p Parameters) Unlabelled() []calibrate.Parameter {
	return lists.Map(p.List, func(p calibrate.Parameter) calibrate.Parameter { p.Label = ""; return p })
}

// UnmarshalYAML accepts a path or a list.
func (p *Parameters) UnmarshalYAML(decode func(any) error) error {
	if decode(&p.Table) == nil {
		return nil
	}
	return decode(&p.List)
}

// Design is the plan of a simulator's runs.
type Design struct {
	// Points is the number of runs, or a list of waves, each of which keeps the runs of those before it.
	Points Waves `yaml:"points"`
	// Validation is the number of further runs that test the emulator and do not train it.
	Validation int `yaml:"validation,omitempty"`
	// Adaptive lists the sizes of further waves, each placed by the posterior so far.
	Adaptive Waves `yaml:"adaptive,omitempty"`
	// Stop leaves out the remaining adaptive waves once both of its limits are met.
	Stop *Stop `yaml:"stop,omitempty"`
}

// Stop says when further adaptive waves would gain too little.
type Stop struct {
	// Share is the emulator's largest share of the likelihood's variance; 0.1 by default.
	Share float64 `yaml:"share,omitempty"`
	// Shift is how far the last wave may have moved the posterior, in standard deviations; 0.2 by default.
	Shift float64 `yaml:"shift,omitempty"`
}

// Waves holds the number of runs in each wave.
type Waves []int

// UnmarshalYAML accepts one number or a list.
func (w *Waves) UnmarshalYAML(decode func(any) error) error {
	var one int
	if decode(&one) == nil {
		*w = Waves{one}
		return nil
	}
	return decode((*[]int)(w))
}

// Total returns the number of runs in all the waves.
func (w Waves) Total() int {
	total := 0
	for _, n := range w {
		total += n
	}
	return total
}

// Tables names the files of a set of runs.
type Tables struct {
	// Design has a row for each run and a column for each parameter.
	Design string `yaml:"design,omitempty"`
	// Outputs has a row for each run and a column for each observable, in one file or several.
	Outputs Paths `yaml:"outputs,omitempty"`
	// Errors holds the statistical error of each output, laid out in the same way.
	Errors Paths `yaml:"errors,omitempty"`
	// Pairs says what JETSCAPE Prediction tables predict, where their headers do not.
	Pairs []Pair `yaml:"pairs,omitempty"`
	// Layout describes those of the files that are bare matrices.
	Layout Layouts `yaml:"layout,omitempty"`
	// Folders replaces design and outputs for runs that each lie in a folder.
	Folders *simulator.Folders `yaml:"folders,omitempty"`
	// Exclude lists runs, counted from 0, that are left out.
	Exclude []int `yaml:"exclude,omitempty"`
	// Replicates is the number of single runs that each row averages. Data of one run need it for their scatter.
	Replicates int `yaml:"replicates,omitempty"`
}

// Data names the measurements and describes their errors.
type Data struct {
	// File is the table of measurements, or a list of them.
	File DataFiles `yaml:"file"`
	// Select narrows the measurements that are used.
	Select Selection `yaml:"select,omitempty"`
	// Covariance is the whole covariance, in one file or in blocks. It replaces the errors in the data file.
	Covariance           Paths `yaml:"covariance,omitempty"`
	calibrate.ErrorModel `yaml:",inline"`
}

// Emulator holds the emulator's options, or says that there is none, or where to find a finished one.
type Emulator struct {
	None    bool
	Options emulator.Options
	Loan
}

// Loan names the emulator of another analysis.
type Loan struct {
	// From is a results folder whose emulator is used as it is, in place of runs. Its parameters are taken too, unless they are given.
	From string `yaml:"from,omitempty"`
	// System chooses among that folder's systems. The default is the only one, or the one of the same name.
	System string `yaml:"system,omitempty"`
}

// UnmarshalYAML accepts `none` or the options.
func (e *Emulator) UnmarshalYAML(decode func(any) error) error {
	var word string
	if decode(&word) != nil {
		var keys struct {
			emulator.Options `yaml:",inline"`
			Loan             `yaml:",inline"`
		}
		err := decode(&keys)
		if e.Options, e.Loan = keys.Options, keys.Loan; err == nil && e.Loan != (Loan{}) && (e.From == "" || !reflect.ValueOf(e.Options).IsZero()) {
			return &fault.Input{Cause: "a finished emulator is named by `from`, and takes no other setting than `system`", Fix: "Write {from: ../earlier/results}."}
		}
		return err
	}
	if e.None = word == "none"; !e.None {
		return &fault.Input{Cause: fmt.Sprintf("expected none, or keys and values, found %q", word), Fix: "For the textbook model, write {preset: textbook}."}
	}
	return nil
}
