package simulator

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emucal/emucal/internal/fault"
)

// maxRepeats bounds replicates and retries, far above any use, so that a slip of
// the keyboard is refused instead of planned.
const maxRepeats = 10_000

// Config is the `simulator:` section of a workflow. Exactly one of Builtin,
// Plugin, Command, Dakota, UMBridge and Formula is set.
type Config struct {
	// Builtin names a simulator that is bundled with emucal.
	Builtin string `yaml:"builtin,omitempty" json:"builtin,omitempty"`
	// Plugin is a program that speaks emucal's plugin protocol, and its arguments.
	Plugin []string `yaml:"plugin,omitempty" json:"plugin,omitempty"`
	// Command is a program and its arguments, started in a fresh folder for each
	// run, with {NAME}, {seed} and {workflow} filled in.
	Command []string `yaml:"command,omitempty" json:"command,omitempty"`
	// Dakota runs a driver that reads and writes Dakota's files.
	Dakota *Dakota `yaml:"dakota,omitempty" json:"dakota,omitempty"`
	// UMBridge is a model on a UM-Bridge server.
	UMBridge *UMBridge `yaml:"umbridge,omitempty" json:"umbridge,omitempty"`
	// Formula gives each observable as an expression in the parameters.
	Formula map[string]string `yaml:"formula,omitempty" json:"formula,omitempty"`

	// Templates maps the name of an input file in the run's folder to the file
	// that it is made from by filling in {NAME}, {seed} and {workflow}.
	Templates map[string]string `yaml:"templates,omitempty" json:"templates,omitempty"`
	// Copy lists files and folders to copy into the run's folder.
	Copy []string `yaml:"copy,omitempty" json:"copy,omitempty"`
	// Stdin names a template or copied file that the program gets as standard input.
	Stdin string `yaml:"stdin,omitempty" json:"stdin,omitempty"`
	// Outputs says where a command leaves its results. The default is a line
	// "name value [error]" for each observable in outputs.txt.
	Outputs Sources `yaml:"outputs,omitempty" json:"outputs,omitempty"`
	// X is the coordinate of curves whose points are numbered, or that are formulas:
	// the name of the output that holds it, a list, or {from, to, points}.
	X *Grid `yaml:"x,omitempty" json:"x,omitempty"`
	// ByIndex declares that numbered outputs, such as y0, y1, …, mean the same in all
	// runs, although their count or a coordinate beside them differs.
	ByIndex bool `yaml:"by_index,omitempty" json:"by_index,omitempty"`

	// Depends lists further files and folders whose contents decide the results,
	// such as a library outside the workflow's folder.
	Depends []string `yaml:"depends,omitempty" json:"depends,omitempty"`
	// Version stands for what emucal cannot see, such as a server's model. Going to
	// a new version makes new runs, and going back finds the old ones.
	Version string `yaml:"version,omitempty" json:"version,omitempty"`
	// Timeout is the longest that a run may take, such as 90s or 2h30m.
	Timeout string `yaml:"timeout,omitempty" json:"timeout,omitempty"`
	// Retries is how often a failed run is tried again, with the same seed.
	Retries int `yaml:"retries,omitempty" json:"retries,omitempty"`
	// Replicates is the number of runs at each point, each with its own seed.
	// They are averaged.
	Replicates int `yaml:"replicates,omitempty" json:"replicates,omitempty"`
}

// Sources is one [Source] or a list of them.
type Sources []Source

// UnmarshalYAML lets a single source go without the list around it.
func (s *Sources) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(new([]any)) == nil {
		return unmarshal((*[]Source)(s))
	}
	*s = make(Sources, 1)
	if unmarshal(&(*s)[0].File) == nil {
		return nil
	}
	return unmarshal(&(*s)[0])
}

// Source is one place from which a command's results are read: labelled lines,
// unless JSON, Column or Patterns is set.
type Source struct {
	// File is a file in the run's folder, or "stdout". The default is stdout for
	// patterns and outputs.txt otherwise.
	File string `yaml:"file,omitempty" json:"file,omitempty"`
	// Prefix is put before each name. The rows of a column without labels are
	// named by it and their index, counted from 0.
	Prefix string `yaml:"prefix,omitempty" json:"prefix,omitempty"`
	// JSON reads an object whose members are numbers, lists or further objects.
	// It is the default for a file whose name ends in .json.
	JSON bool `yaml:"json,omitempty" json:"json,omitempty"`
	// Column reads a table's column, given by its heading or its number from 1.
	Column string `yaml:"column,omitempty" json:"column,omitempty"`
	// Error is the column with each value's statistical error.
	Error string `yaml:"error,omitempty" json:"error,omitempty"`
	// Label is the column with each row's name.
	Label string `yaml:"label,omitempty" json:"label,omitempty"`
	// X makes the values a curve. It is the column, the list in JSON, or the group of
	// the patterns that holds their coordinate.
	X string `yaml:"x,omitempty" json:"x,omitempty"`
	// Patterns maps an observable to a regular expression whose first group is
	// its value and whose second, if any, is its error. The last match counts.
	Patterns map[string]string `yaml:"patterns,omitempty" json:"patterns,omitempty"`
}

// Dakota describes an analysis driver written for Dakota's fork interface.
type Dakota struct {
	// Driver is the program and its arguments. The names of the parameters file
	// and of the results file are added to them.
	Driver []string `yaml:"driver" json:"driver"`
	// Responses name the driver's results, in the order in which it writes them.
	Responses []string `yaml:"responses" json:"responses"`
	// Fields gives the length of each response that is a list of values.
	Fields map[string]int `yaml:"fields,omitempty" json:"fields,omitempty"`
	// Aprepro writes the parameters file in the APREPRO format.
	Aprepro bool `yaml:"aprepro,omitempty" json:"aprepro,omitempty"`
	// Components are the analysis components handed to the driver.
	Components []string `yaml:"components,omitempty" json:"components,omitempty"`
}

// UMBridge describes a model on a UM-Bridge server.
type UMBridge struct {
	// URL is the server's address, such as http://localhost:4242.
	URL string `yaml:"url" json:"url"`
	// Model is the model's name. It may be left out if the server has only one.
	Model string `yaml:"model,omitempty" json:"model,omitempty"`
	// Config is sent with every request.
	Config map[string]any `yaml:"config,omitempty" json:"config,omitempty"`
	// Observables name the model's outputs, or its vectors of outputs, in order. The default is the data
	// file's observables, if there are as many: by number if they are like y1, y2,
	// and otherwise in the file's order.
	Observables []string `yaml:"observables,omitempty" json:"observables,omitempty"`
}

// Check reports the first mistake that shows without opening a file.
func (c Config) Check() error {
	if _, err := c.adapter(); err != nil {
		return err
	}
	if _, err := c.timeLimit(); err != nil {
		return err
	}
	if c.Retries < 0 || c.Retries > maxRepeats {
		return fault.Setting("simulator.retries", "must be from 0 to %d", maxRepeats)
	}
	if c.Replicates < 0 || c.Replicates > maxRepeats {
		return fault.Setting("simulator.replicates", "must be from 1 to %d", maxRepeats)
	}
	if c.Command == nil && c.Outputs != nil {
		return fault.Setting("simulator.outputs", "applies only to a `command`")
	}
	if c.Formula != nil && c.X != nil && c.X.Output != "" {
		return fault.Setting("simulator.x", "the coordinate of a formula is always named x").WithFix("List its values, or remove the key.")
	}
	return cmp.Or(c.X.Check("simulator.x"), c.checkInputFiles())
}

func (c Config) checkInputFiles() error {
	names := c.inputNames()
	if c.Command == nil && c.Dakota == nil && (len(names) > 0 || c.Stdin != "") {
		return fault.Setting("simulator", "templates, copy and stdin apply only to `command` and `dakota`")
	}
	for i, name := range names {
		if !filepath.IsLocal(name) {
			return fault.Setting("simulator.templates", "%q is not a name inside the run's folder", name).
				WithFix("Write each as `name the program reads: template file`.")
		}
		if slices.Contains(names[:i], name) {
			return fault.Setting("simulator.copy", "two input files would both be named %q", name)
		}
	}
	if c.Stdin != "" && !slices.Contains(names, filepath.Clean(c.Stdin)) {
		return fault.Setting("simulator.stdin", "%q is not among the templates or the copied files", c.Stdin)
	}
	return nil
}

// inputNames lists what templates and copy put into a run's folder.
func (c Config) inputNames() []string {
	var names []string
	for name := range c.Templates {
		names = append(names, filepath.Clean(name))
	}
	slices.Sort(names)
	for _, path := range c.Copy {
		names = append(names, filepath.Base(path))
	}
	return names
}

// timeLimit returns Timeout, in which a bare number counts seconds, or 0 if
// there is no limit.
func (c Config) timeLimit() (time.Duration, error) {
	if c.Timeout == "" {
		return 0, nil
	}
	text := strings.ReplaceAll(c.Timeout, " ", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return 0, fault.Setting("simulator.timeout", "%q is not a length of time", c.Timeout).
			WithFix("Write it like 90s, 15m or 2h30m.")
	}
	return limit, nil
}

// limited returns the context of one run, whose cause is a [Failure] once the
// time limit has passed.
func (c Config) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	limit, _ := c.timeLimit() // Open has checked it
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, pastLimit(limit))
}
