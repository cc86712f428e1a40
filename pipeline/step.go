package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"go.uber.org/zap"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
)

// Stages lists the stages in the order in which they run.
var Stages = []string{"design", "simulate", "reduce", "train", "validate", "calibrate", "report"}

// step is a node of the graph: a part of a stage, for one system, that is
// rerun as a whole when anything that it depends on has changed.
type step struct {
	// name is stage[/part][@system].
	name string
	// version must grow whenever the same inputs would give other results.
	version int
	// needs names the artifacts that run reads. Their checksums enter the key, so
	// a step that rebuilds the same bytes reruns nothing after it.
	needs []string
	// key adds everything else that the results depend on. It must be quick.
	key func(k *key)
	// force, if not empty, is a reason to run whatever the key.
	force string
	run   func(ctx context.Context, out *output) error
}

func stageOf(stepName string) string {
	if end := strings.IndexAny(stepName, "/@"); end >= 0 {
		return stepName[:end]
	}
	return stepName
}

// key collects a step's inputs, under the names by which a rerun is explained.
type key struct {
	inputs store.Inputs
	err    error
}

// setting adds any value with yaml tags.
func (k *key) setting(name string, value any) {
	text, err := yaml.MarshalWithOptions(value, yaml.JSON())
	k.hash(name, store.Hash(text), err)
}

// hash adds a hash, or records why it could not be had.
func (k *key) hash(name, sum string, err error) {
	k.inputs[name] = sum
	if k.err == nil {
		k.err = err
	}
}

// miss returns a step's inputs and why it must run, which is "" if it need not.
func (r *run) miss(s step) (store.Inputs, string, error) {
	k := key{inputs: store.Inputs{"algorithm": strconv.Itoa(s.version)}}
	for _, name := range s.needs {
		if artifact, ok := r.folder.Artifact(name); ok && r.has(name) {
			k.inputs[name] = artifact.SHA256
		}
	}
	if s.key != nil {
		s.key(&k)
	}
	if k.err != nil || s.force != "" {
		return k.inputs, s.force, k.err
	}
	return k.inputs, r.folder.Miss(s.name, k.inputs), nil
}

// doStage brings the steps of one stage up to date. If any had to run, it logs a
// line for the stage, with the reason if this was not the first time.
func (r *run) doStage(ctx context.Context, steps []step) error {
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
			r.log.Debug("up to date", zap.String("step", s.name))
			r.latest.Steps = append(r.latest.Steps, stepState{Name: s.name, Cached: true})
			continue
		}
		if firstReason == "" && stageOf(s.name) == "simulate" {
			if err := r.approveCampaigns(ctx); err != nil {
				return err
			}
		}
		if err := r.do(ctx, s, inputs, reason); err != nil {
			return err
		}
		firstReason, seconds = cmp.Or(firstReason, reason), seconds+r.folder.Manifest.Steps[s.name].Seconds
	}
	if firstReason != "" && order(steps[0].name) >= 0 {
		line := fmt.Sprintf("%-9s %.2fs", stageOf(steps[0].name), seconds)
		if firstReason != store.NotRunYet {
			line += ", " + firstReason
		}
		r.log.Info(line)
	}
	return nil
}

// do runs a step that is out of date for that reason.
func (r *run) do(ctx context.Context, s step, inputs store.Inputs, reason string) error {
	if err := errors.Join(ctx.Err(), r.preflight(ctx)); err != nil {
		return err
	}

	log := r.log.Named(s.name)
	if order(s.name) < 0 { // mere bookkeeping
		log = zap.NewNop()
	}
	log.Debug("running", zap.String("because", reason))
	start := time.Now()
	out := &output{folder: r.folder, key: inputs.Key(), log: log, artifacts: map[string]store.Artifact{}}
	out.progress = func(done, total int, note string) {
		r.options.Progress(Progress{Step: s.name, Done: done, Total: total, Note: note})
	}
	err := s.run(ctx, out)
	r.options.Progress(Progress{Step: s.name, Ended: true})
	if err = errors.Join(err, out.err); fault.IsInput(err) {
		return err
	} else if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	took := time.Since(start)
	log.Debug("done", zap.Duration("took", took.Round(time.Millisecond)))

	r.latest.Steps = append(r.latest.Steps, stepState{Name: s.name})
	r.noteLatest()
	return r.folder.Commit(s.name, store.Entry{Inputs: inputs, Artifacts: out.artifacts, Seconds: took.Seconds()})
}

// output is where a running step puts its files, its log and its progress. The
// first error in writing fails the step.
type output struct {
	log      *zap.Logger
	progress func(done, total int, note string)
	// key identifies the step's inputs, for work that it saves along the way.
	key string

	folder    *store.Folder
	artifacts map[string]store.Artifact
	err       error
}

func (o *output) file(name string, write func(io.Writer) error) { o.fileMode(name, 0o666, write) }

func (o *output) fileMode(name string, mode fs.FileMode, write func(io.Writer) error) {
	if o.err == nil {
		o.artifacts[name], o.err = store.WriteFileMode(o.folder.Path(name), mode, write)
	}
}

func (o *output) table(name string, t store.Table) {
	o.file(name, func(w io.Writer) error { return store.Encode(w, t) })
}

// json writes what v points to.
func (o *output) json(name string, v any) {
	if undefined := makeFinite(v); undefined != nil {
		o.log.Warn("some figures are undefined and are written as 0", zap.String("in", name), zap.Strings("fields", undefined))
	}
	o.file(name, store.JSON(v))
}
