package results

import (
	"slices"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Relative returns the runs of a related system as the main one's emulator takes them.
func (r Runs) Relative(s *workflow.System) (emulator.Relative, error) {
	space := slices.DeleteFunc(s.Space(), func(p design.Range) bool { return !slices.Contains(r.Design.Names, p.Name) })
	runs, err := r.Select(space, nil)
	for i, p := range space {
		runs.Space[i].Name = s.InMain(p.Name)
	}
	return emulator.Relative{Name: s.Relation.Name, Runs: runs}, s.Locate(err)
}

// Relatives returns the runs of a system's related simulators.
func (f *Folder) Relatives(s *workflow.System) ([]emulator.Relative, error) {
	return RelativesOf(s, func(r *workflow.System) (Runs, error) { return f.Stored(r, TrainingFiles) })
}

// RelativesOf is [Folder.Relatives] for runs from elsewhere.
func RelativesOf(s *workflow.System, runsOf func(*workflow.System) (Runs, error)) ([]emulator.Relative, error) {
	relatives := make([]emulator.Relative, len(s.Relatives))
	for i, r := range s.Relatives {
		runs, err := runsOf(r)
		if err == nil {
			relatives[i], err = runs.Relative(r)
		}
		if err != nil {
			return nil, err
		}
	}
	return relatives, nil
}

// RelatedFiles lists the files of those runs.
func RelatedFiles(s *workflow.System) (names []string) {
	for _, r := range s.Relatives {
		names = append(names, TrainingFiles.Of(r.Name).Names()...)
	}
	return names
}
