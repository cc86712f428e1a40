package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// reportSystem gathers the system's fit, validation and design, as far as it has them.
func reportSystem(r *results.Folder, s *workflow.System, summary results.SystemSummary) (system System, err error) {
	system.Name = s.Name
	if summary.Fit != nil {
		if system.Data, err = reportData(r, s, summary); err != nil {
			return system, err
		}
	}
	if summary.Emulator != nil {
		if system.Emulator, err = reportEmulator(r, s, summary.Emulator); err != nil {
			return system, err
		}
		system.Design, err = reportDesign(r, s, summary.Emulator)
	}
	return system, err
}

func reportData(r *results.Folder, s *workflow.System, summary results.SystemSummary) (*Data, error) {
	type fit = calibrate.ObservableFit
	fits, err := results.Read(r, results.PredictiveFile.Of(s.Name))
	whole := summary.Fit
	data := &Data{
		Facts:       []Fact{fact("χ²", "%.1f", whole.Chi2), fact("Degrees of freedom", "%.1f", whole.DOF), fact("p-value", "%.2g", whole.P)},
		Observables: lists.Map(fits, func(f fit) string { return f.Name }),
		Groups:      lists.Map(fits, func(f fit) string { return f.Group }),
		X:           lists.Map(fits, func(f fit) float64 { return f.X }),
		Values:      lists.Map(fits, func(f fit) float64 { return f.Value }),
		Sigma:       lists.Map(fits, func(f fit) float64 { return f.Sigma }),
		Pulls:       lists.Map(fits, func(f fit) float64 { return f.Pull }),
		Prior:       reportBand(lists.Map(fits, func(f fit) calibrate.Band { return f.Prior })),
		Posterior:   reportBand(lists.Map(fits, func(f fit) calibrate.Band { return f.Posterior })),
		GroupNotes:  map[string]string{},
	}
	if summary.Emulator != nil {
		data.Facts = append(data.Facts, fact("Emulator's share of the variance", "%.0f%%", 100*whole.EmulatorShare))
	}
	for _, g := range whole.Groups {
		data.GroupNotes[g.Name] = fmt.Sprintf("χ² = %.1f, p = %.2g", g.Chi2, g.P)
	}
	return data, err
}

func reportEmulator(r *results.Folder, s *workflow.System, e *calibrate.EmulatorSummary) (*Emulator, error) {
	type score = emulator.ObservableScore
	v, err := r.Validation(s)
	return &Emulator{
		Facts: []Fact{
			fact("Runs used", "%d", e.Runs), fact("Components", "%d", e.Components), fact("Validation", "%s, %d runs", e.Validation, e.Tested),
			fact("NRMSE", "%.3g", e.NRMSE), fact("Coverage of 90% intervals", "%.0f%%", 100*e.Coverage90),
			fact("Settings", "%s", strings.Join(e.Choices, "; ")),
		},
		Observables: lists.Map(v.Observables, func(o score) string { return o.Name }),
		NRMSE:       lists.Map(v.Observables, func(o score) float64 { return o.NRMSE }),
		Coverage90:  lists.Map(v.Observables, func(o score) float64 { return o.Coverage90 }),
		Truth:       v.Truth, Mean: v.Mean, SD: v.SD,
		Explained: lists.Map(e.Processes, func(c emulator.Component) float64 { return e.Explained[c.Index] }),
	}, err
}

func reportDesign(r *results.Folder, s *workflow.System, e *calibrate.EmulatorSummary) (*Design, error) {
	varied := slices.DeleteFunc(slices.Clone(s.Parameters), func(p calibrate.Parameter) bool { return p.Range == nil })
	points, err := r.Design(s)
	design := &Design{Parameters: lists.Map(varied, reportParameter), Points: points, Failed: e.FailedRuns, Wild: e.WildRuns}
	if s.Design != nil && err == nil {
		design.Waves = waveSizes(s, points.RawMatrix().Rows)
	}
	return design, err
}

// waveSizes lists the waves that make up so many runs; an early stop leaves the last ones out.
func waveSizes(s *workflow.System, runs int) (sizes []int) {
	for _, n := range slices.Concat(s.Design.Points, s.Design.Adaptive) {
		if runs -= n; runs >= 0 {
			sizes = append(sizes, n)
		}
	}
	return sizes
}
