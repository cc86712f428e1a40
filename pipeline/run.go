package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Options say how to run a workflow. None changes a result.
type Options struct {
	// Out is the results folder; by default, results/ beside the workflow file.
	Out string
	// Until is the last of the [Stages] to run; by default, all run.
	Until string
	// Jobs is the most simulator runs at once on this machine; by default, one a core.
	Jobs int
	// RetryFailed runs the simulator again where it failed before.
	RetryFailed bool
	// Rerun agrees to run the simulator anew after an edit has made finished runs unusable.
	Rerun bool
	// Emucal is the path of the emucal program, which serves bundled simulators
	// and works on clusters. Without it, bundled simulators run in this process.
	Emucal string
	// Log gets a line for each stage that ran and, under a step's name, what
	// happens within that step. It may be nil.
	Log *zap.Logger
	// Progress may be nil. It may be called from any goroutine.
	Progress func(Progress)
}

// Progress says how far a step has come, or that it has ended.
type Progress struct {
	Step        string
	Done, Total int
	Note        string
	Ended       bool
}

// ResultsDir returns the results folder of a workflow.
func (o Options) ResultsDir(w *workflow.Workflow) string { return cmp.Or(o.Out, w.Path(defaultFolder)) }

// run is one pass over a workflow's steps.
type run struct {
	*Results
	options Options
	log     *zap.Logger
	checked bool // by preflight

	posterior     *calibrate.Posterior
	stopPosterior func() error
}

func newRun(w *workflow.Workflow, folder *store.Folder, o Options) *run {
	o.Log = cmp.Or(o.Log, zap.NewNop())
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	r := &run{Results: newResults(w, folder, latest{}), options: o, log: o.Log}
	r.Emucal = o.Emucal
	return r
}

// Run brings a workflow's results up to date. Mistakes in the workflow and in
// the files that it names are found before any simulator run is spent. A failed
// check is no error: it shows in the verdict of [Results.Summary].
func Run(ctx context.Context, w *workflow.Workflow, o Options) (_ *Results, err error) {
	defer func() { err = w.Locate(err) }()
	if o.Until = cmp.Or(o.Until, Stages[len(Stages)-1]); !slices.Contains(Stages, o.Until) {
		return nil, fault.At("--until", 0, "there is no stage %q", o.Until).WithFix("The stages are %s.", strings.Join(Stages, ", "))
	}
	dir := o.ResultsDir(w)
	folder, err := store.Open(dir)
	if folder == nil {
		return nil, err
	}
	r := newRun(w, folder, o)
	if err != nil { // a mistake in the input must not leave a new folder behind
		if err := r.preflight(ctx); err != nil {
			return nil, err
		}
	}

	unlock, err := store.Lock(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	closeLog, err := r.logToFolder()
	if err != nil {
		return nil, err
	}
	defer func() { closeLog(err) }()
	// Another run may have ended since the manifest was first read.
	if r.folder, err = store.Open(dir); errors.Is(err, store.ErrDamaged) {
		r.log.Warn("the manifest is damaged, so everything but the simulator's runs is rebuilt")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = r.walk(ctx)
	if r.stopPosterior != nil {
		err = errors.Join(err, r.stopPosterior())
	}
	return r.Results, err
}

// steps lists the graph, each step after those that it needs.
func (r *run) steps() []step {
	steps := []step{r.recordWorkflow()}
	for _, s := range r.Systems {
		if !s.Emulator.None {
			steps = append(steps, r.runSteps(s)...)
			if s.dataVetoTransforms() {
				steps = append(steps, s.preferTransforms())
			}
			steps = append(steps, s.reduce(), s.train(), s.validate())
		}
		if s.Data != nil {
			steps = append(steps, s.recordData())
		}
	}
	if slices.ContainsFunc(r.Systems, (*System).adaptive) {
		steps = append(steps, r.waves())
	}
	steps = append(steps, r.calibrate(), r.assess(), r.report())
	slices.SortStableFunc(steps, func(a, b step) int { return order(a.name) - order(b.name) })
	return steps
}

// order is the place of a step's stage, or −1 for a step outside the stages.
func order(stepName string) int { return slices.Index(Stages, stageOf(stepName)) }

func (r *run) walk(ctx context.Context) error {
	steps := r.steps()
	// The steps are in the order of their stages, after those that belong to none.
	ahead := steps
	for stage := -1; stage <= order(r.options.Until); stage++ {
		n := 0
		for n < len(ahead) && order(ahead[n].name) == stage {
			n++
		}
		if err := r.doStage(ctx, ahead[:n]); err != nil {
			return err
		}
		ahead = ahead[n:]
	}
	// What lies past --until stays in use for as long as it is up to date.
	for _, s := range ahead {
		if _, reason, err := r.miss(s); err != nil || reason != "" {
			break
		}
		r.latest.Steps = append(r.latest.Steps, stepState{Name: s.name, Cached: true})
	}
	if !r.checked {
		r.log.Info("everything is up to date")
	}
	r.noteLatest()
	return errors.Join(r.folder.Save(), r.dropObsolete(steps))
}

// dropObsolete removes the files of steps that the workflow no longer has, such
// as those of a removed system.
func (r *run) dropObsolete(steps []step) error {
	for _, name := range slices.Sorted(maps.Keys(r.folder.Manifest.Steps)) {
		if r.staleAnalysis(name) || (order(name) >= 0 || stageOf(name) == dataStep) && !slices.ContainsFunc(steps, func(s step) bool { return s.name == name }) {
			if err := r.folder.Drop(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteLatest puts the steps that are known to be current into the manifest.
func (r *run) noteLatest() {
	r.latest.Workflow = r.Workflow.File()
	dir, errDir := filepath.Abs(r.folder.Dir)
	file, errFile := filepath.Abs(r.Workflow.File())
	if relative, err := filepath.Rel(dir, file); cmp.Or(errDir, errFile, err) == nil {
		r.latest.Workflow = relative
	}
	r.folder.Manifest.Latest, _ = json.Marshal(r.latest) // it holds only strings and booleans
}

// logToFolder also sends the log, in full and as JSON, to the results folder.
func (r *run) logToFolder() (closeLog func(outcome error), err error) {
	file, err := os.OpenFile(r.folder.Path(logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(file), zap.DebugLevel)
	// A full disk is reported once, by the step that fails, and not by every line of the log.
	r.log = zap.New(zapcore.NewTee(r.log.Core(), core), zap.ErrorOutput(zapcore.AddSync(io.Discard)))
	r.log.Debug("started", zap.String("version", Version()), zap.String("workflow", r.Workflow.File()))
	return func(outcome error) {
		zap.New(core).Info("ended", zap.Error(r.Workflow.Locate(outcome)))
		_ = file.Close() // no result depends on the log
	}, nil
}
