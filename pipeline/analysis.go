package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.uber.org/zap"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
)

// The files of the analyses, which are asked for after a run. Each is the one
// artifact of a step that is named after it and belongs to no stage.
const (
	closureFile     = "closure.arrow"
	sobolFile       = "sobol.arrow"
	informationFile = "information.arrow"
	fitFile         = "fit.arrow"

	analysisPrefix = "analysis/"
	// analysisVersion must grow whenever the same results would give another analysis.
	analysisVersion = 1
)

// basis identifies all that an analysis may have been computed from. Labels,
// comments and derived quantities are no part of it.
func (r *Results) basis() store.Inputs {
	k := key{inputs: store.Inputs{}}
	k.setting("algorithm", analysisVersion)
	k.setting("the prior", []any{r.Workflow.Seed, r.unlabelled(), r.Workflow.Joint})
	for _, s := range r.latest.Steps {
		if stage := stageOf(s.Name); stage == "train" || stage == "validate" || stage == dataStep || s.Name == "calibrate" {
			k.hash(s.Name, r.folder.Manifest.Steps[s.Name].Key, nil)
		}
	}
	return k.inputs
}

// analysed reports whether the file holds an analysis of the results as they now are.
func (r *Results) analysed(file string) bool {
	entry, ok := r.folder.Manifest.Steps[analysisPrefix+file]
	return ok && entry.Key == r.basis().Key()
}

// staleAnalysis reports whether a step holds an analysis that is out of date or damaged.
func (r *Results) staleAnalysis(step string) bool {
	file, ok := strings.CutPrefix(step, analysisPrefix)
	return ok && (!r.analysed(file) || r.folder.Check(file) != nil)
}

// keep stores an analysis, with a header as JSON, and writes the report again. A
// folder that cannot be written costs a warning, since the caller has the result.
func (r *Results) keep(ctx context.Context, o Options, file string, t store.Table, header any) {
	makeFinite(header)
	t.Meta = map[string]string{headerMeta: marshal(header)}
	if err := r.store(ctx, file, t); err != nil && o.Log != nil {
		o.Log.Warn("the result is not in the report: " + err.Error())
	}
}

func (r *Results) store(ctx context.Context, file string, t store.Table) (err error) {
	unlock, err := store.Lock(r.Dir())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	now, err := Open(r.Dir())
	if err != nil {
		return err
	}
	if now.basis().Key() != r.basis().Key() {
		return errors.New("another run has changed the results meanwhile")
	}
	artifact, err := store.WriteFile(now.folder.Path(file), func(w io.Writer) error { return store.Encode(w, t) })
	if err == nil {
		err = now.folder.Commit(analysisPrefix+file, store.Entry{Inputs: now.basis(), Artifacts: map[string]store.Artifact{file: artifact}})
	}
	if r.folder, r.latest = now.folder, now.latest; err != nil || !r.has(reportFile) {
		return err
	}
	page := (&run{Results: r}).report()
	inputs, _, err := (&run{Results: r}).miss(page)
	out := &output{folder: r.folder, log: zap.NewNop(), artifacts: map[string]store.Artifact{}}
	if err := cmp.Or(err, page.run(ctx, out), out.err); err != nil {
		return err
	}
	return r.folder.Commit(page.name, store.Entry{Inputs: inputs, Artifacts: out.artifacts, Seconds: r.folder.Manifest.Steps[page.name].Seconds})
}

// recall reads what keep stored. If that is missing or stale, the table is empty
// and the header is left as it is.
func (r *Results) recall(file string, header any) (store.Table, error) {
	if !r.analysed(file) {
		return store.Table{}, nil
	}
	t, err := r.readTable(file)
	if errors.Is(err, store.ErrDamaged) { // no run could rebuild it, so it must not stop one
		return store.Table{}, nil
	}
	if err != nil {
		return t, err
	}
	return t, json.Unmarshal([]byte(t.Meta[headerMeta]), header)
}

// analysisFindings returns what the analyses add to the verdict.
func (r *Results) analysisFindings() ([]calibrate.Finding, error) {
	var findings []calibrate.Finding
	for _, file := range []string{closureFile, informationFile} {
		var header struct {
			Findings []calibrate.Finding `json:"findings"`
		}
		if _, err := r.recall(file, &header); err != nil {
			return nil, err
		}
		findings = append(findings, header.Findings...)
	}
	return findings, nil
}

func (r *Results) reportAnalyses(contents *report.Report) error {
	return cmp.Or(r.reportClosure(contents), r.reportSensitivity(contents), r.reportFit(contents))
}

// checkSimulators refuses to call a simulator that is no longer the one calibrated.
func (r *Results) checkSimulators() error {
	k := key{inputs: store.Inputs{}}
	if r.keyPosterior(&k); k.err != nil || !r.has(posteriorFile) {
		return k.err
	}
	for name, sum := range k.inputs {
		if r.folder.Manifest.Steps["calibrate"].Inputs[name] != sum {
			return fault.At(r.Dir(), 0, "the simulator has changed since these results were made").WithFix("`emucal run` brings them up to date.")
		}
	}
	return nil
}

// withPosterior calls use with the posterior, and stops any simulator afterwards.
func (r *Results) withPosterior(ctx context.Context, use func(*calibrate.Posterior) error) error {
	if err := r.checkSimulators(); err != nil {
		return err
	}
	p, stop, err := r.Posterior(ctx)
	if err != nil {
		return err
	}
	return errors.Join(use(p), stop())
}

// prefix sets a system's observables and groups apart from those of the others.
func (s *System) prefix() string {
	if len(s.results.Systems) == 1 {
		return ""
	}
	return s.Name + "/"
}
