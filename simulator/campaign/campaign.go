package campaign

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/journal"
)

// MaxRuns bounds a campaign, replicates included.
const MaxRuns = 2_000_000

// Campaign says how to make runs and where to keep them.
type Campaign struct {
	// Dir is the folder of the runs. Campaigns may share one, in turn.
	Dir string
	// Name tells this campaign from the others in Dir. It may be empty.
	Name string

	Config   simulator.Config
	Executor simulator.Executor
	Setup    simulator.Setup

	// Jobs is how many runs go on at once on this machine. The default is one for
	// each core.
	Jobs int
	// RetryFailed makes the runs that failed before again.
	RetryFailed bool
	// Rerun goes on even if that leaves costly finished runs unused.
	Rerun bool
	// KeepRuns declares that the edits since the last runs change no result. Later
	// edits are noticed as before.
	KeepRuns bool
	// AtNeeded returns curves at the needed points, in place of the runs' common grid.
	AtNeeded bool
	// Finished is what the caller knows Dir to have held.
	Finished []Finished

	// Log and Progress may be nil. Progress is told how many runs have ended.
	Log      *zap.Logger
	Progress func(done, total int)
}

// Run makes the runs that Dir does not have yet, and returns the results at all
// the points: one for each row of points, whose seed is that entry of seeds.
func (c Campaign) Run(ctx context.Context, points *mat.Dense, seeds []uint64) (results *Results, err error) {
	err = c.withSession(ctx, points, seeds, func(s *session) error {
		if err := s.approve(); err != nil {
			return err
		}
		if s.unused != nil {
			s.Log.Warn(s.unused.what)
		}
		if err := s.execute(ctx); err != nil {
			return err
		}
		results = s.assemble()
		if failures := results.Failures; len(failures) > 0 {
			s.Log.Warn(fmt.Sprintf("%d of %d runs failed; at point %d, %s. The logs are in %s, and --retry-failed tries these runs again",
				len(failures), len(s.plan.Keys), failures[0].Point, failures[0].Reason, file(s.Dir, s.Name, ".failures")))
		}
		return nil
	})
	return results, err
}

// Approve returns the refusal that [Campaign.Run] would give for leaving costly
// finished runs unused. It makes no run, and leaves the plan as it is.
func (c Campaign) Approve(ctx context.Context, points *mat.Dense, seeds []uint64) error {
	return c.withSession(ctx, points, seeds, (*session).approve)
}

// Check refuses what would stop the campaign before its first run, and writes nothing.
func (c Campaign) Check(ctx context.Context) error {
	if err := cmp.Or(c.Config.Check(), c.Executor.Check()); err != nil {
		return err
	}
	if cluster := c.Executor.Slurm; cluster != nil {
		if _, err := readLimits(ctx); err != nil || len(cluster.Setup) > 0 {
			return err // set-up lines may be what makes the simulator work at all
		}
	}
	opened, err := simulator.Open(ctx, c.Config, c.Setup)
	if err != nil {
		return err
	}
	return opened.Close()
}

// complete checks the settings and fills in the defaults.
func (c *Campaign) complete() (err error) {
	c.Log = cmp.Or(c.Log, zap.NewNop())
	c.Jobs = cmp.Or(c.Jobs, runtime.GOMAXPROCS(0))
	if c.Progress == nil {
		c.Progress = func(int, int) {}
	}
	if c.Dir, err = filepath.Abs(c.Dir); err == nil {
		c.Setup.Dir, err = filepath.Abs(c.Setup.Dir)
	}
	return cmp.Or(err, c.Config.Check(), c.Executor.Check())
}

// locked makes the folder, and calls use as its only writer.
func (c Campaign) locked(ctx context.Context, use func() error) error {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	// The second lock tells `status` which campaign holds the first.
	for _, path := range []string{filepath.Join(c.Dir, ".lock"), file(c.Dir, c.Name, ".lock")} {
		lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666)) // as NFS needs
		defer lock.Close()
		if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	return use()
}

func (c Campaign) withSession(ctx context.Context, points *mat.Dense, seeds []uint64, use func(*session) error) error {
	if err := c.complete(); err != nil {
		return err
	}
	if n := len(seeds) * c.replicates(); n > MaxRuns {
		return fault.Setting("design", "the campaign has %d runs; the limit is %d", n, MaxRuns)
	}
	return c.locked(ctx, func() (err error) {
		c.mend()
		s := &session{Campaign: c, rows: c.Config.RowCheck("simulator", c.Setup.Needed)}
		if s.ledger, err = readLedger(filepath.Join(c.Dir, journalName)); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, s.ledger.close()) }()
		if err := s.prepare(points, seeds); err != nil {
			return err
		}
		return use(s)
	})
}

// mend restores the second copy of whatever has been damaged or torn.
func (c Campaign) mend() {
	for _, name := range append(planFiles(c.Dir), journalName, historyName) {
		path := filepath.Join(c.Dir, name)
		if damage := journal.Verify(path, func([]byte) {}); damage != nil && exists(path) {
			c.Log.Warn(fmt.Sprintf("mending from the intact copies: %v", damage))
			if err := journal.Mend(path); err != nil {
				c.Log.Warn(fmt.Sprintf("that must wait, and loses nothing: %v", err))
			}
		}
	}
}

func (c Campaign) replicates() int { return max(1, c.Config.Replicates) }
