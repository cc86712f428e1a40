package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/listing"
)

// Remember records the simulator's present state as that of the last runs, without
// making any. It is for a caller whose results are up to date under the given identity:
// it stores what KeepRuns accepts, and spares [Campaign.Identity] from reading copied
// files again. It does nothing if the simulator has been edited since.
func (c Campaign) Remember(id Identity) error {
	if id.recorded {
		return nil
	}
	return c.withSurvey(func(v *survey) error {
		if v.current.Name != id.Name {
			return nil
		}
		v.record(false)
		v.use()
		return v.save()
	})
}

// Watch is [Campaign.Remember] for a caller that calls the simulator itself, within
// use. It fails if the simulator was edited meanwhile.
func (c Campaign) Watch(use func() error) error {
	var v *survey
	err := c.withSurvey(func(before *survey) error {
		v = before
		v.record(true)
		v.use()
		return v.save()
	})
	if err != nil {
		return err
	} else if v == nil {
		return use()
	}
	watcher, start := v.identity().watch(v.sources.Dir), time.Now()
	failure := use()
	watcher.Look()
	err = v.campaign.locked(context.Background(), func() (err error) {
		place := v.history.place(v.current)
		if v.history, err = readHistory(v.campaign.Dir); err != nil || place >= len(v.history.States) { // other campaigns may have added to it
			return err
		}
		v.current = v.history.States[place]
		var edited []string
		for _, change := range watcher.Changes(start) {
			if change.Edited && ownWrite(change, 1, true) {
				v.markWritten(change.File)
			} else if change.Edited && !v.history.isWritten(change.File) {
				edited = append(edited, change.Path)
			}
		}
		v.endRuns(0, 0)
		return cmp.Or(v.save(), changedError(edited))
	})
	return cmp.Or(failure, err)
}

// withSurvey does nothing for a simulator that has neither files nor runs.
func (c Campaign) withSurvey(use func(*survey) error) error {
	if err := c.complete(); err != nil {
		return err
	}
	if _, sources, err := c.Config.Describe(c.Setup); !sources.Search && sources.Declared == nil && !exists(c.Dir) {
		return err
	}
	return c.locked(context.Background(), func() error {
		v, err := c.survey()
		if err != nil {
			return err
		}
		return use(v)
	})
}

func changedError(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return fmt.Errorf("%s %w\n  Undo the edit or keep it, and run again. If the simulator itself writes the file, name it *.log", fault.List(paths), simulator.ErrChanged)
}

// record brings the current state up to date with the files. New ones become part
// of it only if runs are to be made, since the earlier runs did without them.
func (v *survey) record(running bool) {
	s := v.current
	if s.Running && !v.campaign.onCluster() {
		v.endRuns(v.listedAt, 0) // the last campaign was killed
	}
	isNew := !slices.Contains(v.history.States, s)
	var files []listing.File
	listing.Pairs(s.files, v.files, func(old, now *listing.File) {
		switch {
		case now == nil:
		case old == nil && (isNew || running && !s.Running):
			files, s.Listed = append(files, *now), v.listedAt
		case old != nil && now.Size == 0:
			files = append(files, *old) // a program that is not on this machine's PATH
		case old != nil:
			now.Same(v.sources.Dir, *old) // takes over the digest
			files = append(files, *now)
			files[len(files)-1].Optional = old.Optional
		}
	})
	if isNew || running || s.Listed == v.listedAt {
		listing.Fill(v.sources.Dir, files, hashBytes)
	}
	running = running && v.sources.Search
	v.unsaved = v.unsaved || isNew || running && !s.Running || !slices.Equal(s.files, files)
	s.files, s.Running = files, s.Running || running
	v.history.place(s)
}

// use makes the current state that of the campaign's last runs.
func (v *survey) use() {
	v.unsaved = v.unsaved || v.last != v.current
	v.last, v.current.Used = v.current, true
	v.history.Last[v.campaign.Name] = v.history.place(v.current)
}

// endRuns accounts for the files that have appeared while runs went on. Those written
// since the given time, when the last run began, are the simulator's own. The others
// may be a table that it made once, so an edit of them counts, but not their loss.
// It then reads up to budget bytes of the files that have no digest yet.
func (v *survey) endRuns(since, budget int64) {
	s := v.current
	if !s.Running {
		return
	}
	v.scan()
	var files []listing.File
	listing.Pairs(s.files, v.files, func(old, now *listing.File) {
		switch {
		case old != nil:
			files = append(files, *old)
		case now.Writer == listing.Simulator, now.Role == listing.Unnamed, now.Modified >= since && (now.Writer != listing.User || now.Role == listing.Declared):
			v.markWritten(*now)
		default:
			now.Optional, s.Listed, budget = true, v.listedAt, budget+min(now.Size, hashBytes)
			files = append(files, *now)
		}
	})
	s.files, s.Running, v.unsaved = slices.DeleteFunc(files, v.history.isWritten), false, true
	v.files = slices.DeleteFunc(v.files, v.history.isWritten)
	listing.Fill(v.sources.Dir, s.files, budget)
}

func (v *survey) markWritten(f listing.File) {
	key := shape(f.Path)
	v.history.Written[key], v.unsaved = max(f.Role, v.history.Written[key]), true
}

func (v *survey) save() error {
	if !v.unsaved {
		return nil
	}
	v.unsaved = false
	return v.history.save(v.campaign.Dir)
}
