package workflow

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// System is one simulator with its data, and with what it takes from the rest
// of the workflow filled in. Its Emulator is never nil.
type System struct {
	// Name is empty in a workflow without `systems:`.
	Name string
	Member
	// Parameters are those on which it depends, under its own names for them.
	Parameters []calibrate.Parameter
	// Relatives stand for the entries under `related`. Only they have a Relation.
	Relatives []*System
	Relation  *Relation

	workflow *Workflow
}

// AllSystems returns the systems in order of name: one, unless there are `systems:`.
func (w *Workflow) AllSystems() []*System { return w.systems }

// Space returns the box in which the system is designed and emulated.
func (s *System) Space() design.Space { return calibrate.Space(s.Parameters) }

// Axes lists the ranges of all the system's parameters. That of a constant has no width.
func (s *System) Axes() design.Space { return lists.Map(s.Parameters, calibrate.Parameter.Axis) }

// Names lists the system's parameters, including those that have no range.
func (s *System) Names() []string { return names(s.Parameters) }

// Workflow returns the workflow to which the system belongs.
func (s *System) Workflow() *Workflow { return s.workflow }

// Designed reports whether the system's simulator is run at the points of a design.
func (s *System) Designed() bool { return s.Simulator != nil && !s.Emulator.None }

// Adaptive reports whether some of those points are placed by the posterior.
func (s *System) Adaptive() bool {
	return s.Designed() && (len(s.Design.Adaptive) > 0 || s.Relation != nil && s.Relation.Main.Adaptive())
}

// Qualify adds the system's name to that of a step or a campaign, as in train@pbpb.
func (s *System) Qualify(name string) string { return strings.TrimSuffix(name+"@"+s.Name, "@") }

// Prefix sets the system's observables and groups apart from those of the others.
func (s *System) Prefix() string {
	if len(s.workflow.systems) == 1 {
		return ""
	}
	return s.Name + "/"
}

func names(parameters []calibrate.Parameter) []string {
	return lists.Map(parameters, func(p calibrate.Parameter) string { return p.Name })
}

// Locate is [Workflow.Locate] for a mistake whose key, such as "data.select",
// may be that of a section within this system.
func (s *System) Locate(err error) error {
	if s.Relation != nil {
		return s.Relation.locate(err)
	}
	if in, ok := errors.AsType[*fault.Input](err); ok && in.File == "" && s.Name != "" {
		section := in.Key[:strings.IndexAny(in.Key+".", ".[")]
		own := s.workflow.root.child("systems").child(s.Name).child(section) != nil
		if own || s.workflow.root.child(section) == nil {
			in.Key = strings.TrimSuffix("systems."+s.Name+"."+in.Key, ".")
		}
	}
	return s.workflow.Locate(err)
}

// systemName keeps a name fit to be part of a file's name.
var systemName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}$`)

// members returns the entries of `systems:`, or else the workflow's own sections without a name.
func (w *Workflow) members() map[string]Member {
	if len(w.Systems) == 0 {
		return map[string]Member{"": {Sections: w.Sections}}
	}
	return w.Systems
}

// resolveSystems lists the systems, and shares the workflow's sections among them.
func (w *Workflow) resolveSystems() error {
	members := w.members()
	if err := w.checkSharedSections(); err != nil && len(w.Systems) > 0 {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		s := &System{Name: name, Member: members[name], workflow: w}
		if len(w.Systems) > 0 && !systemName.MatchString(name) {
			return fault.Setting("systems."+name, "a system's name becomes part of file names").
				WithFix("Use up to 64 letters, digits and _ . + -")
		}
		if slices.ContainsFunc(w.systems, func(other *System) bool { return strings.EqualFold(other.Name, name) }) {
			return fault.Setting("systems."+name, "another system has this name in another letter case")
		}
		if s.Emulator = cmp.Or(s.Emulator, w.Emulator, &Emulator{}); s.Runs == nil && !s.Borrows() {
			s.Design, s.Simulator = cmp.Or(s.Design, w.Design), cmp.Or(s.Simulator, w.Simulator)
		}
		if s.Data != nil {
			data := *s.Data
			data.ErrorModel, s.Data = data.For(s.trainer().Emulator.Options), &data
			if data.Of == calibrate.OfOneRun {
				own := *s.Emulator // other systems may share it
				own.Options.OneRun, s.Emulator = true, &own
				if s.Runs != nil {
					own.Options.Averaged = s.Runs.Replicates
				}
			}
		}
		if s.Borrows() {
			s.takeBorrowed(w.Parameters.List)
		} else if err := s.takeParameters(w.Parameters.List); err != nil {
			return s.Locate(err)
		}
		if err := s.resolveRelatives(); err != nil {
			return s.Locate(err)
		}
		w.systems = append(w.systems, s)
	}
	return nil
}

func (w *Workflow) checkSharedSections() error {
	for _, section := range []string{"runs", "validation", "data"} {
		if w.root.child(section) != nil {
			return fault.Setting(section, "with `systems:`, each system has its own").WithFix("Move the section under a system's name.")
		}
	}
	return nil
}

func (s *System) takeParameters(all []calibrate.Parameter) error {
	known := names(all)
	unknown := func(key, name string) error {
		return fault.Setting(key, "%q is not one of the workflow's parameters", name).WithFix("Did you mean %q?", fault.Nearest(name, known))
	}
	for _, name := range s.Without {
		if !slices.Contains(known, name) {
			return unknown("without", name)
		}
	}
	ownName := map[string]string{}
	for _, own := range slices.Sorted(maps.Keys(s.Rename)) {
		shared := s.Rename[own]
		switch {
		case !slices.Contains(known, shared):
			return unknown("rename."+own, shared)
		case ownName[shared] != "":
			return fault.Setting("rename."+own, "%s already stands for %s", ownName[shared], shared)
		case slices.Contains(s.Without, shared):
			return fault.Setting("rename."+own, "%s is also listed under `without`", shared)
		}
		ownName[shared] = own
	}
	for _, p := range all {
		if slices.Contains(s.Without, p.Name) {
			continue
		}
		if p.Name = cmp.Or(ownName[p.Name], p.Name); slices.Contains(s.Names(), p.Name) {
			return fault.Setting("rename."+p.Name, "the workflow also has a parameter named %s", p.Name).
				WithFix("If this system does not depend on it, add without: [%s].", p.Name)
		}
		s.Parameters = append(s.Parameters, p)
	}
	return nil
}
