// Package publish keeps what a results folder shows in step with its results.
package publish

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/version"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
)

// ReportStep is the name of the step [Report].
const ReportStep = "report"

// Report returns the step that writes the page. The page shows the workflow's
// text and every checksum, so it depends on all the other artifacts.
func Report(f *results.Folder) cache.Step {
	return cache.Step{
		Name: ReportStep, Version: 2,
		Key: func(k *cache.Key) {
			add := func(name, value string) { k.Derived(name, func() (string, error) { return value, nil }) }
			add("the version of emucal", version.String())
			add("whether the results are out of date", f.OutOfDate)
			for _, file := range f.Checksums() {
				add(file.Name, file.SHA256)
			}
		},
		Run: func(_ context.Context, out *cache.Output) error {
			contents, err := report.Of(f)
			if err != nil {
				return err
			}
			page, err := contents.HTML()
			if err == nil {
				cache.Put(out, results.ReportFile, page)
			}
			return err
		},
	}
}

// refresh writes the page again, if there is one and it no longer shows f.
func refresh(ctx context.Context, folder *store.Folder, f *results.Folder) error {
	step := Report(f)
	inputs, reason, err := cache.Miss(folder, step)
	if err != nil || reason == "" || !folder.Current(ReportStep) {
		return err
	}
	return cache.Do(ctx, folder, step, inputs, zap.NewNop(), nil)
}

// MarkOutOfDate has the page say that its results are out of date, and removes the figures, which cannot.
func MarkOutOfDate(ctx context.Context, folder *store.Folder, f *results.Folder) error {
	_, err := removeFigures(folder.Dir, "")
	return errors.Join(err, refresh(ctx, folder, f))
}

// Analysis stores an analysis of f, and writes the page again. The saved figures
// whose names start with figures show an earlier one, and are removed.
func Analysis[T any](ctx context.Context, f *results.Folder, c store.Codec[T], v T, figures string) (err error) {
	if f.OutOfDate != "" {
		return errors.New("the results are out of date")
	}
	unlock, err := store.Lock(f.Dir())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	folder, err := store.Open(f.Dir())
	if err != nil {
		return err
	}
	now, err := results.Load(folder)
	if err != nil {
		return err
	} else if now.Basis().Key() != f.Basis().Key() {
		return errors.New("another run has changed the results meanwhile")
	}
	before, _ := folder.Artifact(c.Name)
	artifact, err := store.Save(folder, c, v, 0o666)
	if err == nil && artifact != before {
		_, err = removeFigures(f.Dir(), figures)
	}
	if err != nil {
		return err
	}
	if err := folder.Commit(results.AnalysisStep(c.Name), store.Entry{Inputs: f.Basis(), Artifacts: map[string]store.Artifact{c.Name: artifact}}); err != nil {
		return err
	}
	return refresh(ctx, folder, now)
}
