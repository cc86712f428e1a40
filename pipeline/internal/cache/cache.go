// Package cache runs the steps whose inputs have changed, and no others.
//
// A step is keyed by its settings, the contents of its inputs and its algorithm's
// version. The manifest of a results folder holds the key of each finished step,
// and lists the steps that are current: those of the workflow that was last run.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
)

// Step is a piece of work that is done again as a whole when anything that it depends on has changed.
type Step struct {
	Name string
	// Version must grow whenever the same inputs would give other results.
	Version int
	// Needs names the artifacts that Run reads. Their checksums enter the key, so
	// a step that rebuilds the same bytes reruns nothing after it.
	Needs []string
	// Key adds everything else that the results depend on. It must be quick.
	Key func(k *Key)
	// Force may give a reason to run whatever the key. It may be nil.
	Force func() string
	// Recheck starts the name of an input that seldom matters. If nothing else has
	// changed and Run writes the same bytes again, the step counts as up to date.
	Recheck string
	Run     func(ctx context.Context, out *Output) error
}

// Output is where a running step puts its files, its log and its progress.
type Output struct {
	Log      *zap.Logger
	Progress func(done, total int, note string)
	// Key identifies the step's inputs, for work that it saves along the way.
	Key string

	folder    *store.Folder
	artifacts map[string]store.Artifact
	err       error
}

// Put writes one of a step's files. The first error fails the step.
func Put[T any](out *Output, c store.Codec[T], v T) { PutMode(out, c, v, 0o666) }

// PutMode is [Put] with other permissions.
func PutMode[T any](out *Output, c store.Codec[T], v T, mode fs.FileMode) {
	if out.err == nil {
		out.artifacts[c.Name], out.err = store.Save(out.folder, c, v, mode)
	}
}

// Miss returns a step's inputs and why it must run, which is "" if it need not.
func Miss(f *store.Folder, s Step) (store.Inputs, string, error) {
	inputs, err := s.inputs(f, everything)
	if err != nil {
		return nil, "", err
	}
	reason := f.Miss(s.Name, inputs)
	if reason == "" && s.Force != nil {
		reason = s.Force()
	}
	return inputs, reason, nil
}

// Reuse makes a step current that need not run.
func Reuse(f *store.Folder, s Step) { markCurrent(f, s, true) }

func markCurrent(f *store.Folder, s Step, cached bool) {
	if !f.Current(s.Name) {
		f.Manifest.Latest.Steps = append(f.Manifest.Latest.Steps, store.StepState{Name: s.Name, Cached: cached})
	}
}

// UpToDate reports whether none of the steps would have to run, were they taken in turn.
func UpToDate(f *store.Folder, steps ...Step) (bool, error) {
	defer func(before store.Latest) { f.Manifest.Latest = before }(f.Manifest.Latest)
	for _, s := range steps {
		if _, reason, err := Miss(f, s); err != nil || reason != "" {
			return false, err
		}
		Reuse(f, s)
	}
	return true, nil
}

// Do runs a step, commits its files under the inputs that [Miss] gave, and makes it current.
func Do(ctx context.Context, f *store.Folder, s Step, inputs store.Inputs, log *zap.Logger, progress func(done, total int, note string)) error {
	start := time.Now()
	out := &Output{Log: log, Progress: progress, Key: inputs.Key(), folder: f, artifacts: map[string]store.Artifact{}}
	err := s.Run(ctx, out)
	if err = errors.Join(err, out.err); fault.IsInput(err) {
		return err
	} else if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	took := time.Since(start)
	log.Debug("done", zap.Duration("took", took.Round(time.Millisecond)))
	before, entry := f.Manifest.Steps[s.Name], store.Entry{Inputs: inputs, Artifacts: out.artifacts, Seconds: took.Seconds()}
	changes := inputs.Changes(before.Inputs)
	rechecked := s.Recheck != "" && changes != nil && maps.Equal(before.Artifacts, entry.Artifacts) &&
		!slices.ContainsFunc(changes, func(name string) bool { return !strings.HasPrefix(name, s.Recheck) })
	if markCurrent(f, s, rechecked); rechecked {
		entry.Seconds = before.Seconds
	}
	return f.Commit(s.Name, entry)
}
