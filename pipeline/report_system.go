package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
)

// report gathers the system's fit, validation and design, as far as it has them.
func (s *System) report(summary SystemSummary) (system report.System, err error) {
	system.Name = s.Name
	if summary.Fit != nil {
		if system.Data, err = s.reportData(summary); err != nil {
			return system, err
		}
	}
	if summary.Emulator != nil {
		if system.Emulator, err = s.reportEmulator(summary.Emulator); err != nil {
			return system, err
		}
		system.Design, err = s.reportDesign(summary.Emulator)
	}
	return system, err
}

func (s *System) reportData(summary SystemSummary) (*report.Data, error) {
	type fit = calibrate.ObservableFit
	fits, err := s.Predictive()
	whole := summary.Fit
	data := &report.Data{
		Facts:       []report.Fact{fact("χ²", "%.1f", whole.Chi2), fact("Degrees of freedom", "%.1f", whole.DOF), fact("p-value", "%.2g", whole.P)},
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

func (s *System) reportEmulator(e *EmulatorSummary) (*report.Emulator, error) {
	type score = emulator.ObservableScore
	v, err := s.Scores()
	return &report.Emulator{
		Facts: []report.Fact{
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

func (s *System) reportDesign(e *EmulatorSummary) (*report.Design, error) {
	varied := slices.DeleteFunc(slices.Clone(s.Parameters), func(p calibrate.Parameter) bool { return p.Range == nil })
	_, points, err := s.readColumns(designFile, s.Space().Names())
	design := &report.Design{Parameters: lists.Map(varied, reportParameter), Points: points, Failed: e.FailedRuns, Wild: e.WildRuns}
	if s.Design != nil {
		design.Waves = s.waveSizes(points.RawMatrix().Rows)
	}
	return design, err
}
