package emulator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// Options is the emulator section of a workflow. What is left out is chosen for accuracy.
type Options struct {
	Preset     string   `yaml:"preset" json:"preset,omitempty" jsonschema:"enum=textbook" jsonschema_description:"textbook is the model of most published work: standardised outputs, plain maximum likelihood, and no use of run errors, outlier handling or recalibration."`
	Family     string   `yaml:"family" json:"family,omitempty" jsonschema:"enum=pca-gp,enum=network" jsonschema_description:"network emulates every curve by a network of the parameters and x, and pca-gp none. By default cross-validation chooses for each curve."`
	Components int      `yaml:"components" json:"components,omitempty" jsonschema_description:"The number of components to emulate. By default, those that can be predicted."`
	Variance   float64  `yaml:"variance" json:"variance,omitempty" jsonschema_description:"Instead of components: the share of the variance that they must explain, such as 0.99."`
	Kernel     string   `yaml:"kernel" json:"kernel,omitempty" jsonschema:"enum=squared-exponential,enum=matern32,enum=matern52,enum=cubic" jsonschema_description:"The correlation function. By default it is chosen for each component."`
	Mean       string   `yaml:"mean" json:"mean,omitempty" jsonschema:"enum=constant,enum=linear" jsonschema_description:"The mean of the Gaussian processes."`
	Transform  string   `yaml:"transform" json:"transform,omitempty" jsonschema:"enum=none,enum=log,enum=auto" jsonschema_description:"The transform of the outputs. auto chooses one for each observable."`
	Noise      string   `yaml:"noise" json:"noise,omitempty" jsonschema:"enum=constant,enum=per-run" jsonschema_description:"per-run uses each run's declared statistical error. constant ignores those errors."`
	Wild       string   `yaml:"wild" json:"wild,omitempty" jsonschema:"enum=drop,enum=keep" jsonschema_description:"drop leaves out the runs that the others cannot explain. keep is for a simulator with a true peak that few runs hit."`
	Inputs     []string `yaml:"inputs" json:"inputs,omitempty" jsonschema_description:"Formulas of the parameters that the Gaussian processes see as further inputs."`
	Hide       []string `yaml:"hide" json:"hide,omitempty" jsonschema_description:"Parameters that the Gaussian processes see only through inputs."`
	// OneRun prepares the emulator for [ViewOneRun] even without replicates. A workflow sets it by `data.of`.
	OneRun bool `yaml:"-" json:"one_run,omitempty" jsonschema:"-"`
	// Averaged is then the number of single runs of which each row is the mean, if it is known.
	Averaged int `yaml:"-" json:"averaged,omitempty" jsonschema:"-"`
}

const (
	presetTextbook     = "textbook"
	textbookComponents = 10
)

// Check reports the first setting that is wrong for these parameters.
func (o Options) Check(space design.Space) error {

	for _, s := range []struct {
		key, value string
		known      []string
	}{
		{"preset", o.Preset, []string{presetTextbook}},
		{"family", o.Family, []string{pcaGPName, networkName}},
		{"kernel", o.Kernel, lists.Map(gp.Kernels, gp.Kernel.Name)},
		{"mean", o.Mean, []string{"constant", "linear"}},
		{"transform", o.Transform, []string{"none", "log", "auto"}},
		{"noise", o.Noise, []string{"constant", "per-run"}},
		{"wild", o.Wild, []string{"drop", "keep"}},
	} {
		if s.value != "" && !slices.Contains(s.known, s.value) {
			return fault.Setting("emulator."+s.key, "unknown %s %q", s.key, s.value).
				WithFix("Did you mean %s? The choices are: %s.", fault.Nearest(s.value, s.known), strings.Join(s.known, ", "))
		}
	}
	switch {
	case o.Components < 0 || o.Components > maxComponents:
		return fault.Setting("emulator.components", "%d components", o.Components).WithFix("Ask for 1 to %d, or leave the key out.", maxComponents)
	case !(o.Variance >= 0 && o.Variance <= 1):
		return fault.Setting("emulator.variance", "%g is not a share", o.Variance).WithFix("Give a number between 0 and 1, such as 0.99.")
	case o.Components > 0 && o.Variance > 0:
		return fault.Setting("emulator.variance", "components is given too").WithFix("Keep one of the two.")
	}
	_, err := compileInputs(space, o)
	return err
}

func (o Options) textbook() bool { return o.Preset == presetTextbook }

// filled returns the options with the preset's or the default values. An empty
// Kernel or Mean, and no count of components, are left to be chosen.
func (o Options) filled() Options {
	if o.textbook() {
		if o.Variance == 0 {
			o.Components = cmp.Or(o.Components, textbookComponents)
		}
		o.Kernel, o.Mean = cmp.Or(o.Kernel, gp.SquaredExponential.Name()), cmp.Or(o.Mean, "constant")
		o.Transform, o.Noise = cmp.Or(o.Transform, "none"), cmp.Or(o.Noise, "constant")
		o.Wild = cmp.Or(o.Wild, "keep")
	}
	o.Transform, o.Noise = cmp.Or(o.Transform, "auto"), cmp.Or(o.Noise, "per-run")
	o.Wild = cmp.Or(o.Wild, "drop")
	return o
}
