package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
)

// maxRelatives bounds the list under `related`, each of which is tried on every other.
const maxRelatives = 8

// MainName stands for a system's own simulator among its related ones.
const MainName = "main"

// Related is a cheaper or similar simulator, from whose runs the emulator learns.
type Related struct {
	// Name is used for its files and its campaign. The default is related1, related2 and so on.
	Name string `yaml:"name,omitempty"`
	// Runs names the tables of its runs. They may lack some parameters and observables.
	Runs *Tables `yaml:"runs,omitempty"`
	// Simulator says how to run it, in place of tables.
	Simulator *simulator.Config `yaml:"simulator,omitempty"`
	// Design says at how many points that simulator runs.
	Design *RelatedDesign `yaml:"design,omitempty"`
	// From is a results folder whose runs are taken, in place of either.
	From string `yaml:"from,omitempty"`
	// System chooses among that folder's systems. The default is the only one, or the one of the same name.
	System string `yaml:"system,omitempty"`
	// Rename maps a name that its tables or simulator use to the workflow's parameter.
	Rename map[string]string `yaml:"rename,omitempty"`
	// Without lists the workflow's parameters that it lacks.
	Without []string `yaml:"without,omitempty"`
	// Cost is that of one of its points over one of the main simulator's, such as 0.05. By default it is measured.
	Cost float64 `yaml:"cost,omitempty"`
}

// RelatedDesign is the plan of a related simulator's first runs. The main design's adaptive waves may add to them.
type RelatedDesign struct {
	// Points is the number of runs, or a list of waves, each of which keeps the runs of those before it.
	Points Waves `yaml:"points"`
}

// Relation ties the system that stands for an entry of `related` to the one that it helps.
// Such a system has runs, and neither data nor an emulator of its own.
type Relation struct {
	Main *System
	Related
	// key is the entry's place in the main system's sections.
	key string
}

// Link returns that of a relative whose runs come from other results.
func (r *Relation) Link() Link { return Link{r.key, r.Main.Name, r.From} }

// InMain returns the main system's name for one of a relative's parameters.
func (s *System) InMain(name string) string {
	shared := cmp.Or(s.Rename[name], name)
	for own, to := range s.Relation.Main.Rename {
		if to == shared {
			return own
		}
	}
	return shared
}

// resolveRelatives makes a system of each entry under `related`.
func (s *System) resolveRelatives() error {
	w := s.workflow
	if s.Emulator.None || s.Borrows() {
		if s.Related != nil {
			return fault.Setting("related", "related runs help to train an emulator, and none is trained here").WithFix("Remove `related`, or the `emulator` setting.")
		}
		return nil
	}
	if s.Related == nil {
		s.Related = w.Related
	}
	if len(s.Related) > maxRelatives {
		return fault.Setting("related", "%d related simulators are more than the limit of %d", len(s.Related), maxRelatives)
	}
	taken := []string{MainName, "design", "confirm"} // the last two name campaigns
	for i, entry := range s.Related {
		entry.Name = cmp.Or(entry.Name, fmt.Sprint("related", i+1))
		r := &System{
			Name: strings.TrimPrefix(s.Name+"."+entry.Name, "."), workflow: w,
			Relation: &Relation{s, entry, fmt.Sprintf("related[%d]", i)},
			Member: Member{
				Sections: Sections{Runs: entry.Runs, Simulator: entry.Simulator, Emulator: &Emulator{}},
				Rename:   entry.Rename, Without: slices.Concat(s.Without, entry.Without),
			},
		}
		if entry.Design != nil {
			r.Design = &Design{Points: entry.Design.Points}
		}
		if r.Rename == nil {
			r.Rename = maps.Clone(s.Rename)
			maps.DeleteFunc(r.Rename, func(_, shared string) bool { return slices.Contains(entry.Without, shared) })
		}
		_, isSystem := w.Systems[r.Name]
		if !systemName.MatchString(entry.Name) || isSystem || slices.Contains(taken, strings.ToLower(entry.Name)) {
			return r.Locate(fault.Setting("name", "%q cannot name a related simulator", entry.Name).
				WithFix("Use up to 64 letters, digits and _ . + -, and none of %s.", strings.Join(taken, ", ")))
		}
		if err := r.takeParameters(w.Parameters.List); err != nil {
			return r.Locate(err)
		}
		s.Relatives, taken = append(s.Relatives, r), append(taken, strings.ToLower(entry.Name))
	}
	return nil
}

// checkRelative is [System.check] for a relative.
func (s *System) checkRelative() error {
	r, sources := s.Relation, 0
	for _, given := range []bool{r.Runs != nil, r.Simulator != nil, r.From != ""} {
		if given {
			sources++
		}
	}
	switch {
	case sources != 1:
		return fault.Setting("", "a related simulator needs exactly one of `runs`, `simulator` and `from`").
			WithFix("Write runs: {design: FILE, outputs: FILE}, or `simulator:` with design: {points: 150}, or from: ../earlier/results.")
	case r.Simulator == nil && r.Design != nil:
		return fault.Setting("design", "runs that already exist need no design").WithFix("Remove the key.")
	case r.Simulator != nil && r.Design == nil:
		return fault.Setting("design", "nothing says how often to run this simulator").WithFix("Add design: {points: 150} beside it.")
	case r.From == "" && r.System != "":
		return fault.Setting("system", "this chooses among the systems of `from`, which is not given")
	case !(r.Cost == 0 || r.Cost >= adaptive.LeastCost && r.Cost <= 1):
		return fault.Setting("cost", "%g is not between %g and 1", r.Cost, adaptive.LeastCost).WithFix("For a simulator that is 20 times cheaper, write 0.05.")
	case len(s.Space()) == 0:
		return fault.Setting("without", "no parameter with a range is left")
	case r.Simulator != nil:
		return cmp.Or(s.Simulator.Check(), s.checkDesign())
	}
	return s.Runs.check("runs")
}

// locate puts a mistake in a relative's sections under its entry.
func (r *Relation) locate(err error) error {
	if in, ok := errors.AsType[*fault.Input](err); ok && in.File == "" {
		if section, _, _ := strings.Cut(in.Key, "."); section == "related" {
			in.Key = r.key
		} else if !slices.Contains([]string{r.key, "executor"}, section) {
			in.Key = strings.TrimSuffix(r.key+"."+in.Key, ".")
		}
	}
	return r.Main.Locate(err)
}
