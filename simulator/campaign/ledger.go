package campaign

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/emucal/emucal/simulator/internal/journal"
)

const journalName = "runs.journal"

// entry is one line of a journal of runs. A layout precedes the runs that use it.
type entry struct {
	Layout *layout `json:"layout,omitempty"`
	Run    *record `json:"run,omitempty"`
	// Unconfirmed is a run during which the simulator's files changed.
	Unconfirmed *record `json:"unconfirmed,omitempty"`
}

// ledger is a journal of runs, with the record in force for each key.
type ledger struct {
	path        string
	records     map[string]*record
	unconfirmed []*record
	layouts     map[string]*layout
	writer      *journal.Writer // nil until it is needed
}

func readLedger(path string) (*ledger, error) {
	l := &ledger{path: path, records: map[string]*record{}, layouts: map[string]*layout{}}
	return l, journal.Read(path, func(e entry) {
		if e.Layout != nil {
			l.layouts[e.Layout.ID] = e.Layout
		}
		if r := cmp.Or(e.Run, e.Unconfirmed); r != nil {
			if r.layout = l.layouts[r.Layout]; r.layout != nil {
				l.remember(r)
			}
		}
	})
}

// remember takes note of a record without storing it.
func (l *ledger) remember(r *record) {
	if r.Changes != nil {
		l.unconfirmed = append(l.unconfirmed, r)
	} else if r.supersedes(l.records[r.Key]) {
		l.records[r.Key] = r
	}
}

// add stores a record, unless it or a better one is there already.
func (l *ledger) add(r *record) error {
	same := func(u *record) bool { return u.Ended == r.Ended && u.Key == r.Key }
	if !r.supersedes(l.records[r.Key]) || r.Changes != nil && slices.ContainsFunc(l.unconfirmed, same) {
		return nil
	}
	if err := l.write(r); err != nil {
		return fmt.Errorf("cannot save a run; those saved so far are safe, so make room and run again: %w", err)
	}
	l.remember(r)
	return nil
}

func (l *ledger) open() (err error) {
	if l.writer == nil {
		l.writer, err = journal.Open(l.path)
	}
	return err
}

func (l *ledger) write(r *record) error {
	if err := l.open(); err != nil {
		return err
	}
	r.Layout = r.layout.ID
	if l.layouts[r.Layout] == nil {
		if err := l.writer.Append(entry{Layout: r.layout}); err != nil {
			return err
		}
		l.layouts[r.Layout] = r.layout
	}
	r.layout = l.layouts[r.Layout]
	if r.Changes != nil {
		return l.writer.Append(entry{Unconfirmed: r})
	}
	return l.writer.Append(entry{Run: r})
}

func (l *ledger) sync() error {
	if l.writer == nil {
		return nil
	}
	return l.writer.Sync()
}

func (l *ledger) close() error {
	if l.writer == nil {
		return nil
	}
	return l.writer.Close()
}

// lookUp returns the record of each key, or nil.
func (l *ledger) lookUp(keys []string) []*record {
	records := make([]*record, len(keys))
	for i, key := range keys {
		records[i] = l.records[key]
	}
	return records
}
