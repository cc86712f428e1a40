package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator/internal/journal"
	"github.com/emucal/emucal/simulator/internal/listing"
)

const (
	// maxRounds is how often a run is made while the simulator's files are touched.
	maxRounds = 4
	// hashRate, in bytes for each second that the runs took, is how much more of the
	// simulator's files is read after them: for about a twentieth of that time.
	hashRate = 50 << 20
)

// prepare takes in what cluster jobs have finished, and works out what is left.
func (s *session) prepare(points *mat.Dense, seeds []uint64) error {
	plans, err := readPlans(s.Dir, s.Finished)
	if err != nil {
		return err
	}
	var previous *plan
	if i := slices.IndexFunc(plans, func(p *plan) bool { return p.Name == s.Name }); i >= 0 {
		previous = plans[i]
	}
	if s.arrays, err = readArrays(s.Dir); err != nil {
		return err
	}
	s.arrays = slices.DeleteFunc(s.arrays, func(a *array) bool { return a.Campaign != s.Name })
	if err := eachRecord(s.arrays, s.ledger.add); err != nil {
		return err
	}
	if err := s.identify(); err != nil {
		return err
	}
	s.plan = plan{Name: s.Name, Simulator: s.identity.Name, Version: s.Config.Version, Needed: s.Setup.Needed, Listed: true}
	if s.Executor.Slurm == nil {
		s.plan.Jobs = s.Jobs
	}
	runs := planRuns(s.identity.Name, s.Setup.Parameters, points, seeds, s.replicates())
	for _, r := range runs {
		s.plan.Keys = append(s.plan.Keys, r.Key)
	}
	if previous != nil {
		s.plan.Stopped = previous.Stopped
		s.newData = !slices.Equal(slices.Sorted(slices.Values(previous.Needed)), slices.Sorted(slices.Values(s.Setup.Needed)))
	}
	if err := s.choosePending(runs); err != nil {
		return err
	}
	s.unused = s.findUnused(previous)
	s.survey.record(len(s.pending) > 0)
	s.identity = s.survey.identity()
	return nil
}

// identify finds the simulator's state, and confirms what it can of that state's runs.
func (s *session) identify() (err error) {
	if s.survey, err = s.Campaign.survey(); err != nil {
		return err
	}
	v := s.survey
	if v.last != nil && v.last != v.current && v.last.Running {
		// Runs that nobody followed may show that the change is the simulator's own.
		s.follow(v.last, v.last.files)
		v.unsaved = false
		if err := s.confirm(!s.onCluster()); err != nil {
			return err
		}
		if v.unsaved {
			if err := v.save(); err != nil {
				return err
			}
			return s.identify()
		}
	}
	s.follow(v.current, v.files)
	return s.confirm(false)
}

func (s *session) follow(state *state, files []listing.File) {
	s.identity, s.evidence = identity{Name: state.Name, Files: files, dir: s.Setup.Dir}, evidence{}
	for _, r := range s.ledger.records {
		if r.Ended > state.Listed && r.Failure == "" && r.layout.Simulator == state.Name {
			s.evidence.quiet = true
			break
		}
	}
}

// execute makes the pending runs, and leaves the plan and the failures' logs up
// to date however that ends.
func (s *session) execute(ctx context.Context) (err error) {
	s.Progress(len(s.plan.Keys)-len(s.pending), len(s.plan.Keys))
	if s.stop = s.checkStored(); s.stop == nil {
		if err = s.runPending(ctx); err != nil && !s.begun {
			return err
		}
	}
	if err == nil && s.stop == nil {
		s.stop = cmp.Or(s.checkStored(), s.checkAnyGood())
	}
	if err == nil || s.stop != nil {
		s.plan.Stopped = s.stop != nil && !fault.IsInput(s.stop) && s.retriesAfterStop()
	}
	saved := cmp.Or(s.end(), s.writeFailures())
	return cmp.Or(err, s.stop, saved)
}

// runPending makes the pending runs. One during which a file changed is made again,
// by fresh processes, if the files are then as they were.
func (s *session) runPending(ctx context.Context) error {
	for round := 1; ; round++ {
		runAll := s.runLocally
		if s.Executor.Slurm != nil {
			runAll = s.runOnSlurm
		}
		if err := cmp.Or(runAll(ctx), s.confirm(ctx.Err() == nil && !s.onCluster())); err != nil {
			return err
		}
		var (
			again   []run
			touched []string
		)
		for i, job := range s.pending {
			if s.held[job.Key] != nil || !s.ended[i] {
				again = append(again, job)
			}
		}
		for _, r := range s.held {
			for _, c := range r.Changes {
				if !s.excused(c) && !slices.Contains(touched, c.Path) {
					touched = append(touched, c.Path)
				}
			}
		}
		if again == nil || s.stop != nil {
			return nil
		}
		slices.Sort(touched)
		if edited := s.identity.edited(func(f listing.File) bool { return !s.survey.history.isWritten(f) }); edited != nil {
			return changedError(edited)
		} else if round == maxRounds {
			return changedError(touched)
		}
		s.Log.Warn(fmt.Sprintf("%s changed during %d runs and is as before, so they are made again", fault.List(touched), len(s.held)))
		s.await(again)
	}
}

// begin records the simulator's state and the plan, from which point they count as
// the user's wish.
func (s *session) begin() error {
	s.begun = true
	if s.trial {
		return s.survey.save()
	}
	s.survey.use()
	s.plan.Stored, s.plan.Seconds = 0, 0
	for _, r := range s.ledger.lookUp(s.plan.Keys) {
		if r != nil {
			s.plan.Stored, s.plan.Seconds = s.plan.Stored+1, s.plan.Seconds+r.Seconds
		}
	}
	if err := cmp.Or(s.survey.save(), s.ledger.sync()); err != nil {
		return err
	}
	return journal.Save(file(s.Dir, s.Name, ".plan"), s.plan)
}

// end records the same once more, with what the runs have added.
func (s *session) end() error {
	if !s.onCluster() {
		elapsed := time.Since(time.Unix(0, s.survey.listedAt))
		s.survey.endRuns(s.lastBegan-int64(listing.Tick), int64(elapsed.Seconds())*hashRate)
	}
	return s.begin()
}
