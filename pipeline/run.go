package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/publish"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Run brings a workflow's results up to date. Mistakes in the workflow and in
// the files that it names are found before any simulator run is spent. A failed
// check is no error: it shows in the verdict of [results.Folder.Summary].
func Run(ctx context.Context, w *workflow.Workflow, o Options) (_ *Results, err error) {
	defer func() { err = w.Locate(err) }()
	if o.Until = cmp.Or(o.Until, results.Stages[len(results.Stages)-1]); !slices.Contains(results.Stages, o.Until) {
		return nil, fault.At("--until", 0, "there is no stage %q", o.Until).WithFix("The stages are %s.", strings.Join(results.Stages, ", "))
	}
	dir := o.ResultsDir(w)
	if err := results.CheckOwned(dir); err != nil {
		return nil, err
	}
	folder, err := store.Open(dir)
	if folder == nil {
		return nil, err
	}
	p, errLinks := linkedPlan(w, folder, o)
	if errLinks != nil {
		return nil, errLinks
	}
	r := &run{plan: p}
	if err != nil { // a mistake in the input must not leave a new folder behind
		if err := r.checkInputs(ctx); err != nil {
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
	if folder, err = store.Open(dir); errors.Is(err, store.ErrDamaged) {
		r.options.Log.Warn("the manifest is damaged, so everything but the simulator's runs is rebuilt")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := r.takeOver(folder); err != nil {
		return nil, err
	}
	if err = r.walk(ctx); err != nil && !r.begun && ctx.Err() == nil {
		r.markRefused(ctx)
	}
	return r.results, err
}

// run is one pass over a plan's steps.
type run struct {
	*plan
	// shown is what the folder showed of its earlier results.
	shown *publish.Shown
	// begun says that a step has had to run, so that the earlier results no longer stand.
	begun bool
}

// takeOver readies the folder's earlier results for comparison with this workflow, and makes none of their steps current.
func (r *run) takeOver(folder *store.Folder) error {
	earlier, err := results.Load(folder)
	if err != nil {
		earlier = nil // there are none, or they must be rebuilt anyway
	} else {
		cache.Rekey(folder, newPlan(earlier.Workflow, folder, Options{}).steps())
		if file := earlier.Workflow.File(); otherFile(file, r.workflow.File()) {
			r.options.Log.Warn(fmt.Sprintf("%s holds the results of %s, and these replace them; to keep both, add --out FOLDER", folder.Dir, file))
		}
	}
	if err := waveRecords(folder, earlier).Mend(r.options.Log); err != nil {
		return err
	}
	r.shown = publish.Note(folder, earlier)
	folder.Manifest.Latest = store.Latest{Workflow: relative(folder.Dir, r.workflow.File()), Digests: cache.Digests}
	r.use(folder)
	return nil
}

// relative returns the path of a file from a folder.
func relative(dir, file string) string {
	dir, errDir := filepath.Abs(dir)
	absolute, errFile := filepath.Abs(file)
	if path, err := filepath.Rel(dir, absolute); cmp.Or(errDir, errFile, err) == nil {
		return path
	}
	return file
}

func (r *run) walk(ctx context.Context) error {
	steps := r.steps()
	ahead := steps
	for stage := -1; stage <= results.StageOf(r.options.Until); stage++ {
		n := 0
		for n < len(ahead) && results.StageOf(ahead[n].Name) == stage {
			n++
		}
		if err := r.doStage(ctx, ahead[:n]); err != nil {
			return err
		}
		ahead = ahead[n:]
	}
	if err := r.keepRest(ahead); err != nil {
		return err
	}
	if !r.begun {
		r.options.Log.Info("everything is up to date")
	}
	return errors.Join(r.folder.Save(), r.rememberSimulators(), r.dropObsolete(steps))
}

// keepRest leaves what lies past --until in use for as long as it is up to date.
func (r *run) keepRest(steps []cache.Step) (err error) {
	for _, s := range steps {
		if _, reason, unread := r.miss(s); unread != nil || reason != "" {
			if !r.begun {
				err = r.shown.Withdraw()
			}
			_, errRestore := r.shown.Restore(r.results)
			return errors.Join(err, errRestore)
		}
		cache.Reuse(r.folder, s)
	}
	return nil
}

// miss is [cache.Miss]. Before the report it looks for edits made meanwhile, and restores what was withdrawn needlessly.
func (r *run) miss(s cache.Step) (store.Inputs, string, error) {
	if s.Name != publish.ReportStep || !r.begun {
		return cache.Miss(r.folder, s)
	}
	r.results.OutOfDate = outOfDate(r.folder, r.workflow, r.workflow.File(), nil)
	changes, errRestore := r.shown.Restore(r.results)
	inputs, reason, err := cache.Miss(r.folder, s)
	if changes != nil {
		reason = store.Changed(changes)
	}
	return inputs, reason, cmp.Or(errRestore, err)
}

// doStage brings the steps of one stage up to date. If any had to run, it logs a
// line for the stage, with the reason if this was not the first time.
func (r *run) doStage(ctx context.Context, steps []cache.Step) error {
	var (
		firstReason string
		seconds     float64
	)
	for _, s := range steps {
		inputs, reason, err := r.miss(s)
		if err != nil {
			return err
		}
		if reason == "" {
			r.options.Log.Debug("up to date", zap.String("step", s.Name))
			cache.Reuse(r.folder, s)
			continue
		}
		if err := r.do(ctx, s, inputs, reason); err != nil {
			return err
		}
		if slices.Contains(r.folder.Manifest.Latest.Steps, store.StepState{Name: s.Name}) { // it was not merely rechecked
			firstReason, seconds = cmp.Or(firstReason, reason), seconds+r.folder.Manifest.Steps[s.Name].Seconds
		}
	}
	if firstReason != "" && results.StageOf(steps[0].Name) >= 0 {
		line := fmt.Sprintf("%-9s %.2fs", results.Stages[results.StageOf(steps[0].Name)], seconds)
		if firstReason != store.NotRunYet {
			line += ", " + firstReason
		}
		r.options.Log.Info(line)
	}
	return nil
}

// do runs a step that is out of date for that reason.
func (r *run) do(ctx context.Context, s cache.Step, inputs store.Inputs, reason string) error {
	if err := cmp.Or(ctx.Err(), r.begin(ctx)); err != nil {
		return err
	}
	log := r.options.Log.Named(s.Name)
	if results.StageOf(s.Name) < 0 {
		log = zap.NewNop()
	}
	log.Debug("running", zap.String("because", reason))
	progress, end := r.options.Track(s.Name)
	defer end()
	return cache.Do(ctx, r.folder, s, inputs, log, progress)
}

// begin comes before the first step that must run. It makes every check that could
// refuse the run, and only then ends the earlier results' claim to be current.
func (r *run) begin(ctx context.Context) error {
	if r.begun {
		return nil
	}
	if err := r.checkInputs(ctx); err != nil {
		return err
	}
	if err := r.approveCampaigns(ctx); err != nil {
		return err
	}
	r.begun = true
	return errors.Join(r.shown.Withdraw(), r.folder.Save())
}

// markRefused has the report say so if a refused run leaves results that are out of date.
func (r *run) markRefused(ctx context.Context) {
	f, folder, err := open(r.folder.Dir)
	if err == nil && f.OutOfDate != "" {
		err = publish.MarkOutOfDate(ctx, folder, f)
	}
	r.options.Log.Debug("the run was refused", zap.NamedError("marking the report", err))
}

// rememberSimulators records the state of each simulator's files, also where no run was needed.
func (r *run) rememberSimulators() error {
	for _, s := range r.sources() {
		if s.Designed() && r.folder.Current(r.simulation(s).Name) || s.Emulator.None {
			id, errIdentity := s.identity()
			simulator, err := r.simulator(s, nil)
			if err = cmp.Or(errIdentity, err, simulator.Campaign.Remember(id)); err != nil {
				return s.Locate(err)
			}
		}
	}
	return nil
}

// dropObsolete removes the files of steps that the workflow no longer has, and analyses of earlier results.
func (r *run) dropObsolete(steps []cache.Step) error {
	if r.results.Has(results.PosteriorFile.Name) {
		cache.Checkpoint{Path: r.folder.Path(results.SamplerCheckpoint)}.Remove()
	}
	for _, name := range slices.Sorted(maps.Keys(r.folder.Manifest.Steps)) {
		wanted := slices.ContainsFunc(steps, func(s cache.Step) bool { return s.Name == name })
		if file, ok := strings.CutPrefix(name, results.AnalysisStep("")); ok {
			wanted = r.results.Has(file) && r.folder.Check(file) == nil
		}
		if !wanted {
			if err := r.folder.Drop(name); err != nil {
				return err
			}
		}
	}
	return nil
}
