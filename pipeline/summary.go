package pipeline

import (
	"cmp"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
)

// Summary is the outcome of a workflow, as `emucal summary --json` prints it.
// Its numbers are all finite.
type Summary struct {
	Verdict calibrate.Level `json:"verdict"`
	// Warnings are the findings that lower the verdict, as text.
	Warnings   []string            `json:"warnings"`
	Findings   []calibrate.Finding `json:"findings"`
	Parameters []calibrate.Summary `json:"parameters"`
	// LogEvidence is nil for a method that gives none.
	LogEvidence *sampler.Evidence `json:"log_evidence"`
	// Emulator is nil if there is none. Of several, it is the one with the largest NRMSE.
	Emulator *EmulatorSummary     `json:"emulator"`
	Systems  []SystemSummary      `json:"systems"`
	Derived  []calibrate.Quantity `json:"derived,omitempty"`
	Curves   []calibrate.Curve    `json:"curves,omitempty"`
	// Waves are those of the system that has the most.
	Waves []Wave `json:"waves,omitempty"`
	// Sampler holds no draws, and is nil before calibration.
	Sampler *sampler.Result `json:"sampler"`
	Stages  []StageSummary  `json:"stages"`
}

// SystemSummary describes one system. A part is nil if it does not apply or has not run.
type SystemSummary struct {
	Name     string           `json:"name"`
	Emulator *EmulatorSummary `json:"emulator"`
	Fit      *calibrate.Fit   `json:"fit"`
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

// Summary gathers the outcome of as many stages as have run. It reads no large file.
func (r *Results) Summary() (*Summary, error) {
	c := checks{Parameters: []calibrate.Summary{}}
	if !r.has(checksFile) {
		c.Findings = []calibrate.Finding{{
			Level: calibrate.Warn, Code: "unfinished",
			Message: "The calibration has not run.", Advice: "Run `emucal run` to its end for a posterior.",
		}}
	} else if err := r.readJSON(checksFile, &c); err != nil {
		return nil, err
	}
	summary := &Summary{
		Warnings: []string{}, Findings: append([]calibrate.Finding{}, c.Findings...),
		Parameters: c.Parameters, Derived: c.Derived, Curves: c.Curves, Sampler: c.Sampler, Stages: r.stages(),
	}
	if c.Sampler != nil {
		summary.LogEvidence = c.Sampler.Evidence
	}
	for i, s := range r.Systems {
		system := SystemSummary{Name: s.Name}
		if c.Fits != nil {
			system.Fit = &c.Fits[i]
		}
		if r.has(s.file(scoresFile)) {
			if err := r.readJSON(s.file(scoresFile), &system.Emulator); err != nil {
				return nil, err
			}
			summary.Findings = append(summary.Findings, system.emulatorFindings()...)
			if summary.Emulator == nil || system.Emulator.NRMSE > summary.Emulator.NRMSE {
				summary.Emulator = system.Emulator
			}
		}
		var err error
		if system.Waves, err = s.waveSummary(system.Fit, c.Parameters); err != nil {
			return nil, err
		}
		if len(system.Waves) > len(summary.Waves) {
			summary.Waves = system.Waves
		}
		summary.Systems = append(summary.Systems, system)
	}
	analysed, err := r.analysisFindings()
	if err != nil {
		return nil, err
	}
	summary.Findings = append(summary.Findings, analysed...)
	r.label(summary)
	summary.judge()
	return summary, nil
}

func (s SystemSummary) emulatorFindings() []calibrate.Finding {
	e := s.Emulator
	scores := calibrate.EmulatorScores{
		System: s.Name, Runs: e.Runs + len(e.FailedRuns) + len(e.WildRuns), Failed: len(e.FailedRuns),
		Tested: e.Tested, NRMSE: e.NRMSE, NMedAE: e.NMedAE, Coverage90: e.Coverage90, MedianPull: e.MedianPull,
	}
	if s.Fit != nil {
		scores.Share = s.Fit.EmulatorShare
	}
	findings := scores.Findings()
	for _, note := range e.Notes {
		if s.Name != "" {
			note = s.Name + ": " + note
		}
		findings = append(findings, calibrate.Finding{Level: calibrate.Note, Code: "emulator", Message: note})
	}
	return findings
}

// judge puts the gravest findings first and gives the verdict.
func (s *Summary) judge() {
	gravity := []calibrate.Level{calibrate.Fail, calibrate.Warn, calibrate.Note}
	slices.SortStableFunc(s.Findings, func(a, b calibrate.Finding) int {
		return cmp.Compare(slices.Index(gravity, a.Level), slices.Index(gravity, b.Level))
	})
	for _, f := range s.Findings {
		if f.Level != calibrate.Note {
			s.Warnings = append(s.Warnings, f.String())
		}
	}
	s.Verdict = calibrate.Verdict(s.Findings)
}

// label adds the workflow's labels, which no stage before the report has seen.
func (r *Results) label(s *Summary) {
	labels := map[string]string{}
	for _, p := range r.Workflow.Parameters.List {
		labels[p.Name] = p.Label
	}
	for i, p := range s.Parameters {
		s.Parameters[i].Label = cmp.Or(labels[p.Name], p.Label)
	}
	for i, q := range s.Derived {
		s.Derived[i].Label = r.Workflow.Derived[q.Name].Label
	}
	for i, c := range s.Curves {
		s.Curves[i].Label = r.Workflow.Derived[c.Name].Label
	}
}

func (r *Results) stages() []StageSummary {
	stages := []StageSummary{}
	for _, s := range r.latest.Steps {
		if order(s.Name) < 0 {
			continue
		}
		if name := stageOf(s.Name); len(stages) == 0 || stages[len(stages)-1].Name != name {
			stages = append(stages, StageSummary{Name: name, Cached: true})
		}
		stage := &stages[len(stages)-1]
		stage.Seconds += r.folder.Manifest.Steps[s.Name].Seconds
		stage.Cached = stage.Cached && s.Cached
	}
	return stages
}
