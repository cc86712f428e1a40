package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/lists"
)

// Prior takes the prior from an earlier analysis.
type Prior struct {
	// From is its results folder. Its posterior is the prior, and parameters join by name.
	From string `yaml:"from"`
}

// Link is a setting that names the results of another analysis.
type Link struct {
	// Section is "prior" or "emulator", and System the one that has it, if any.
	Section, System string
	// From is the path, as the workflow gives it.
	From string
}

// PriorLink returns the link of `prior`, and whether there is one.
func (w *Workflow) PriorLink() (Link, bool) {
	return Link{Section: "prior", From: cmp.Or(w.Prior, &Prior{}).From}, w.Prior != nil
}

// EmulatorLink returns the link of a system whose emulator is borrowed.
func (s *System) EmulatorLink() Link { return Link{"emulator", s.Name, s.Emulator.From} }

// Borrows reports whether the system takes its emulator from other results.
func (s *System) Borrows() bool { return s.Emulator.From != "" }

// Lender returns the system of another workflow whose emulator s borrows. It is nil until [Workflow.Linked].
func (s *System) Lender() *System { return s.workflow.lenders[s.Name] }

// trainer returns the system by whose settings the emulator was made.
func (s *System) trainer() *System {
	if s.Borrows() {
		return s.Lender().trainer()
	}
	return s
}

// borrowers returns the systems that borrow an emulator, before they have parameters.
func (w *Workflow) borrowers() (borrowers []*System) {
	members := w.members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		s := &System{Name: name, Member: members[name], workflow: w}
		if s.Emulator = cmp.Or(s.Emulator, w.Emulator, &Emulator{}); s.Borrows() {
			borrowers = append(borrowers, s)
		}
	}
	return borrowers
}

// Links lists the other results on which the workflow rests.
func (w *Workflow) Links() []Link {
	links := lists.Map(w.borrowers(), (*System).EmulatorLink)
	if link, ok := w.PriorLink(); ok {
		links = append(links, link)
	}
	return links
}

// Inherited lists the parameters of the analysis whose posterior is the prior, if there is one.
func (w *Workflow) Inherited() []calibrate.Parameter {
	if w.earlier == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.earlier.Parameters.List), func(p calibrate.Parameter) bool { return w.earlier.Unmeasured(p.Name) })
}

func (w *Workflow) inherits(name string) bool { return slices.Contains(names(w.Inherited()), name) }

// Linked completes and checks a workflow, given a way to find those that its links name.
// One with links has no systems until then. The pipeline does this for the workflows that it runs.
func (w *Workflow) Linked(find func(Link) (*Workflow, error)) (*Workflow, error) {
	if len(w.Links()) == 0 {
		return w, nil
	}
	linked := *cmp.Or(w.unlinked, w)
	linked.unlinked, linked.lenders = cmp.Or(w.unlinked, w), map[string]*System{}
	linked.Parameters.List = slices.Clone(linked.Parameters.List)
	if err := linked.link(find); err != nil {
		return nil, w.Locate(err)
	}
	return &linked, w.Locate(linked.check())
}

func (w *Workflow) link(find func(Link) (*Workflow, error)) (err error) {
	if link, ok := w.PriorLink(); ok {
		if link.From == "" {
			return fault.Setting("prior", "nothing says which results it comes from").WithFix("Write prior: {from: ../earlier/results}.")
		}
		if w.earlier, err = find(link); err != nil {
			return err
		}
	}
	for _, s := range w.borrowers() {
		other, err := find(s.EmulatorLink())
		if err == nil {
			w.lenders[s.Name], err = s.chooseLender(other)
		}
		if err != nil {
			return s.Locate(err)
		}
		w.adopt(s.borrowedParameters())
		if len(w.Parameters.Declared) == 0 && w.earlier == nil {
			w.adoptJoint(other.Joint)
		}
	}
	if w.earlier != nil {
		wanted := w.Parameters.List
		w.adopt(slices.DeleteFunc(slices.Clone(w.earlier.Parameters.List), func(p calibrate.Parameter) bool {
			return len(wanted) > 0 && !slices.Contains(names(wanted), p.Name)
		}))
	}
	return nil
}

// LendingSystem returns the system that a link takes from: the one that it names under key,
// or else the only one, or else the one that has the borrower's name.
func (w *Workflow) LendingSystem(key, named, borrower string) (*System, error) {
	names := lists.Map(w.systems, func(s *System) string { return s.Name })
	switch i := slices.Index(names, cmp.Or(named, borrower)); {
	case i >= 0 || named == "" && len(names) == 1:
		return w.systems[max(i, 0)], nil
	case names[0] == "":
		return nil, fault.Setting(key, "those results have no `systems:`").WithFix("Remove the key.")
	}
	return nil, fault.Setting(key, "choose one of the systems %s", strings.Join(names, ", ")).WithFix("Add system: %s beside `from`.", names[0])
}

func (s *System) chooseLender(other *Workflow) (*System, error) {
	lender, err := other.LendingSystem("emulator.system", s.Emulator.System, s.Name)
	if err == nil && lender.Emulator.None {
		return nil, fault.Setting("emulator.from", "those results have no emulator").WithFix("Copy their `simulator:` instead.")
	}
	return lender, err
}

// borrowedNames maps the emulator's names to the workflow's: as the lender does, unless s says otherwise.
func (s *System) borrowedNames() map[string]string {
	rename := map[string]string{}
	maps.Copy(rename, s.Lender().Rename)
	maps.Copy(rename, s.Rename)
	return rename
}

// borrowedParameters returns the lender's parameters under this workflow's names.
func (s *System) borrowedParameters() []calibrate.Parameter {
	rename := s.borrowedNames()
	return lists.Map(s.Lender().Parameters, func(p calibrate.Parameter) calibrate.Parameter {
		if p.Name = cmp.Or(rename[p.Name], p.Name); s.workflow.inherits(p.Name) {
			p.Prior = nil
		}
		return p
	})
}

// adopt adds the parameters that the workflow lacks. To one that it has, they give what
// it leaves out: the label, and the range with its scale.
func (w *Workflow) adopt(parameters []calibrate.Parameter) {
	for _, p := range parameters {
		i := slices.Index(names(w.Parameters.List), p.Name)
		if i < 0 {
			w.Parameters.List = append(w.Parameters.List, p)
			continue
		}
		own := &w.Parameters.List[i]
		if own.Label = cmp.Or(own.Label, p.Label); own.Range == nil && own.Fixed == nil {
			own.Range, own.Scale, own.Control = p.Range, cmp.Or(own.Scale, p.Scale), own.Control || p.Control
		}
	}
}

// adoptJoint adds those parts of another workflow's prior that tie only this one's parameters together.
func (w *Workflow) adoptJoint(other calibrate.Joint) {
	known := names(w.Parameters.List)
	for _, text := range other.Constraints {
		if _, err := formula.Compile(text, known); err == nil && !slices.Contains(w.Constraints, text) {
			w.Constraints = append(slices.Clip(w.Constraints), text)
		}
	}
	if other.Correlated != nil {
		w.Correlated = cmp.Or(w.Correlated, other.Correlated.Marginal(known))
	}
}

// takeBorrowed gives the system its emulator's box, with the workflow's priors and fixed values.
func (s *System) takeBorrowed(all []calibrate.Parameter) {
	s.Rename, s.Without = s.borrowedNames(), names(all)
	for _, p := range s.Lender().Parameters {
		own := all[slices.Index(names(all), cmp.Or(s.Rename[p.Name], p.Name))]
		p.Label, p.Prior, p.Fixed = own.Label, own.Prior, own.Fixed
		s.Parameters = append(s.Parameters, p)
		s.Without = slices.DeleteFunc(s.Without, func(name string) bool { return name == own.Name })
	}
}

// checkBorrowed keeps the prior inside the box in which the emulator was trained.
func (s *System) checkBorrowed() error {
	if s.Runs != nil || s.Validation != nil || s.Design != nil || s.Simulator != nil {
		return fault.Setting("emulator.from", "a finished emulator replaces `runs`, `validation`, `design` and `simulator`").WithFix("Keep one or the other.")
	}
	all := s.workflow.Parameters.List
	for _, p := range s.Lender().Parameters {
		i := slices.Index(names(all), cmp.Or(s.Rename[p.Name], p.Name))
		key, own, box := fmt.Sprintf("parameters[%d]", i), all[i].Axis(), p.Axis()
		if all[i].Fixed != nil {
			own.Low, own.High, own.Log = *all[i].Fixed, *all[i].Fixed, box.Log
		}
		switch {
		case own.Low < box.Low || own.High > box.High:
			return fault.Setting(key, "the emulator knows %s only from %g to %g", all[i].Name, box.Low, box.High).WithFix("Keep within that, or leave the parameter out.")
		case own.Log != box.Log || all[i].Control != p.Control:
			return fault.Setting(key, "%s differs from the emulator's parameter in `scale` or `control`", all[i].Name).WithFix("Give it the same, or leave its range out.")
		}
	}
	return nil
}

// Region is the part of the parameters' space that designs fill. No narrower prior or earlier analysis moves it.
type Region struct {
	Axes        design.Space
	Constraints []string
}

// Region returns the ranges and constraints as the workflow declares them.
func (w *Workflow) Region() Region { return w.region }

// settlePrior turns the parameters into those that are inferred, once the systems have taken their boxes from them.
func (w *Workflow) settlePrior() (err error) {
	own := w.Parameters.List
	w.region = Region{lists.Map(own, calibrate.Parameter.Axis), w.Constraints}
	if w.earlier == nil {
		w.Parameters.List = lists.Map(own, calibrate.Parameter.Narrowed)
		return nil
	}
	if w.Sampler.Method == "abc" || w.earlier.Sampler.Method == "abc" {
		return calibrate.ErrEarlierABC()
	}
	for _, s := range w.earlier.MeasuredSystems() {
		if s.Emulator.None && s.Simulator.Formula == nil && s.Simulator.Builtin == "" {
			return fault.Setting("prior.from", "the earlier analysis has `emulator: none`, so its posterior needs a simulator that its results do not hold").
				WithFix("Run it with an emulator, or fit both together under `systems:`.")
		}
	}
	if w.Parameters.List, w.Joint, err = calibrate.Inherit(own, w.Joint, w.Inherited(), w.earlier.Joint); err == nil {
		w.region.Axes = append(w.region.Axes, lists.Map(w.Parameters.List[len(own):], calibrate.Parameter.Axis)...)
	}
	return err
}
