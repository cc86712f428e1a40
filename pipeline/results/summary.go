package results

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Stages lists the stages in the order in which they run.
var Stages = []string{"design", "simulate", "reduce", "train", "validate", "calibrate", "report"}

// StageOf returns the place in [Stages] of a step, whose name is stage[/part][@system].
// It is −1 for a step that only records an input.
func StageOf(step string) int {
	return slices.Index(Stages, step[:strings.IndexAny(step+"/", "/@")])
}

// Summary is the outcome of a workflow, as `emucal summary --json` prints it.
// A figure that is undefined is NaN, and null in JSON.
type Summary struct {
	Verdict calibrate.Level `json:"verdict"`
	// Warnings are the findings that lower the verdict, as text.
	Warnings   []string            `json:"warnings"`
	Findings   []calibrate.Finding `json:"findings"`
	Parameters []calibrate.Summary `json:"parameters"`
	// LogEvidence is nil for a method that gives none.
	LogEvidence *calibrate.Evidence `json:"log_evidence"`
	// Dependence says how much the posterior depends on the emulators.
	Dependence *calibrate.Dependence `json:"dependence,omitempty"`
	// Emulator is nil if there is none. Of several, it is the one with the largest NRMSE.
	Emulator *calibrate.EmulatorSummary `json:"emulator"`
	Systems  []SystemSummary            `json:"systems"`
	Derived  []calibrate.Quantity       `json:"derived,omitempty"`
	Curves   []calibrate.Curve          `json:"curves,omitempty"`
	// Waves are those of the system that has the most.
	Waves []Wave `json:"waves,omitempty"`
	// Sampler holds no draws, and is nil before calibration.
	Sampler *sampler.Result `json:"sampler"`
	Stages  []StageSummary  `json:"stages"`
	// Workflow is the name of the workflow file.
	Workflow string `json:"workflow"`
}

// MarshalJSON lets encoding/json write a summary with undefined figures.
func (s Summary) MarshalJSON() ([]byte, error) {
	type plain Summary
	return store.Marshal(plain(s)), nil
}

// SystemSummary describes one system. A part is nil if it does not apply or has not run.
type SystemSummary struct {
	Name string `json:"name"`
	// Columns say how the data files were understood.
	Columns  []ColumnUse                `json:"columns,omitempty"`
	Emulator *calibrate.EmulatorSummary `json:"emulator"`
	Fit      *calibrate.Fit             `json:"fit"`
	// Waves follow an adaptive design from its first runs to its last.
	Waves []Wave `json:"waves,omitempty"`
}

// StageSummary describes one stage, over all systems.
type StageSummary struct {
	Name string `json:"name"`
	// Seconds is the wall time that the stage took when it last ran.
	Seconds float64 `json:"seconds"`
	// Cached says that the latest run found it up to date.
	Cached bool `json:"cached"`
}

// Summary gathers the outcome of as many stages as have run.
func (f *Folder) Summary() (*Summary, error) {
	c, errChecks := Optional(f, ChecksFile)
	columns, errColumns := Optional(f, ColumnsFile)
	dependence, errDependence := Optional(f, DependenceFile)
	earlier, errEarlier := f.earlierFindings(cmp.Or(c, &Checks{}).Fits)
	analyses, err := f.Analyses()
	if err = cmp.Or(errChecks, errEarlier, errDependence, errColumns, err); err != nil {
		return nil, err
	}
	if c == nil {
		c = &Checks{Parameters: []calibrate.Summary{}, Findings: []calibrate.Finding{f.unfinished()}}
	}
	summary := &Summary{
		Workflow: filepath.Base(f.Workflow.File()), Warnings: []string{}, Findings: append(append(f.Staleness(), earlier...), c.Findings...),
		Parameters: c.Parameters, Derived: c.Derived, Curves: c.Curves, Sampler: c.Sampler, Stages: f.stages(),
	}
	if c.Sampler != nil {
		summary.Dependence, summary.LogEvidence = dependence, dependence.Qualify(c.Parameters, c.Sampler.Evidence)
		summary.Findings = append(summary.Findings, dependence.Findings()...)
	}
	for i, s := range f.Workflow.AllSystems() {
		system := SystemSummary{Name: s.Name}
		if term := slices.Index(f.Workflow.MeasuredSystems(), s); term < 0 {
			summary.Findings = append(summary.Findings, check.Unmeasured(s.Name))
		} else if c.Fits != nil {
			system.Fit = &c.Fits[term]
		}
		if columns != nil {
			system.Columns = columns[i]
		}
		if err := f.addSystem(summary, s, system); err != nil {
			return nil, err
		}
	}
	if analyses.Closure != nil {
		summary.Findings = append(summary.Findings, analyses.Closure.Findings...)
	}
	if analyses.Constraints != nil {
		summary.Findings = append(summary.Findings, analyses.Constraints.Findings...)
	}
	predictions, err := f.Predictions()
	if err != nil {
		return nil, err
	}
	summary.Findings = append(summary.Findings, predictions.Findings()...)
	summary.label(f.Workflow)
	summary.judge()
	return summary, nil
}

// Staleness returns the finding that the results are out of date, if they are.
func (f *Folder) Staleness() []calibrate.Finding {
	if f.OutOfDate == "" {
		return []calibrate.Finding{}
	}
	return []calibrate.Finding{{
		Level: calibrate.Fail, Code: "out-of-date",
		Message: "These results are out of date: " + f.OutOfDate + ".", Advice: "`emucal run` brings them up to date.",
	}}
}

func (f *Folder) unfinished() calibrate.Finding {
	message := "The calibration has not run."
	if _, earlier := f.store.Artifact(ChecksFile.Name); earlier {
		message = "The earlier calibration is out of date: a later run has begun to replace it, and has not finished."
	}
	return calibrate.Finding{Level: calibrate.Warn, Code: "unfinished", Message: message, Advice: "Run `emucal run` to its end for a posterior."}
}

// addSystem completes a system's summary with its emulator and its waves, and adds it to the whole.
func (f *Folder) addSystem(summary *Summary, s *workflow.System, system SystemSummary) error {
	e, errScores := Optional(f, ScoresFile.Of(s.Name))
	waves, err := Optional(f, WavesFile.Of(s.Name))
	if system.Emulator = e; e != nil {
		summary.Findings = append(summary.Findings, e.Findings(s.Name, system.Fit)...)
		if summary.Emulator == nil || !(e.NRMSE <= summary.Emulator.NRMSE) {
			summary.Emulator = e
		}
	}
	if waves != nil {
		if system.Waves = waves.PlacedBy; system.Fit != nil {
			system.Waves = append(system.Waves, waves.State(*system.Fit, summary.Parameters))
		}
	}
	if len(system.Waves) > len(summary.Waves) {
		summary.Waves = system.Waves
	}
	summary.Systems = append(summary.Systems, system)
	return cmp.Or(errScores, err)
}

// judge puts the gravest findings first and gives the verdict.
func (s *Summary) judge() {
	check.Sort(s.Findings)
	for _, f := range s.Findings {
		if f.Level != calibrate.Note {
			s.Warnings = append(s.Warnings, f.String())
		}
	}
	s.Verdict = check.Verdict(s.Findings)
}

// label adds the workflow's labels, which no stage before the report has seen.
func (s *Summary) label(w *workflow.Workflow) {
	labels := map[string]string{}
	for _, p := range w.Parameters.List {
		labels[p.Name] = p.Label
	}
	for i, p := range s.Parameters {
		s.Parameters[i].Label = cmp.Or(labels[p.Name], p.Label)
	}
	for i, q := range s.Derived {
		s.Derived[i].Label = w.Derived[q.Name].Label
	}
	for i, c := range s.Curves {
		s.Curves[i].Label = w.Derived[c.Name].Label
	}
}

func (f *Folder) stages() []StageSummary {
	stages := []StageSummary{}
	for _, s := range f.store.Manifest.Latest.Steps {
		place := StageOf(s.Name)
		if place < 0 {
			continue
		}
		if len(stages) == 0 || stages[len(stages)-1].Name != Stages[place] {
			stages = append(stages, StageSummary{Name: Stages[place], Cached: true})
		}
		stage := &stages[len(stages)-1]
		stage.Seconds += f.store.Manifest.Steps[s.Name].Seconds
		stage.Cached = stage.Cached && s.Cached
	}
	return stages
}
