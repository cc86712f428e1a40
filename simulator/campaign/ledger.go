package campaign

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/emucal/emucal/simulator/internal/journal"
)

const journalName = "runs.journal"

// entry is one line of a journal of runs. A layout precedes the runs that use it.
type entry struct {
	Layout *layout `json:"layout,omitempty"`
	Run    *record `json:"run,omitempty"`
}

// ledger is a journal of runs, with the record in force for each key.
type ledger struct {
	path    string
	records map[string]*record
	layouts map[string]*layout
	writer  *journal.Writer // nil until it is needed
}

func readLedger(path string) (*ledger, error) {
	l := &ledger{path: path, records: map[string]*record{}, layouts: map[string]*layout{}}
	return l, journal.Read(path, func(e entry) {
		if e.Layout != nil {
			l.layouts[e.Layout.ID] = e.Layout
		}
		if r := e.Run; r != nil {
			if r.layout = l.layouts[r.Layout]; r.layout != nil {
				l.remember(r)
			}
		}
	})
}

// remember takes note of a record without storing it.
func (l *ledger) remember(r *record) {
	if r.supersedes(l.records[r.Key]) {
		l.records[r.Key] = r
	}
}

// add stores a record, unless it or a better one is there already.
func (l *ledger) add(r *record) error {
	if !r.supersedes(l.records[r.Key]) {
		return nil
	}
	if err := l.write(r); err != nil {
		return fmt.Errorf("cannot save a run; those saved so far are safe, so make room and run again: %w", err)
	}
	l.records[r.Key] = r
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

// Verify names each checksummed file in a campaign's folder, with what is wrong
// with it or nil. [Campaign.Run] mends them from the copy that every entry has.
func Verify(dir string, finished ...Finished) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		entries, _ := os.ReadDir(dir) // there is nothing to check in a folder that is not there
		for _, entry := range entries {
			name := entry.Name()
			if (name == journalName || filepath.Ext(name) == ".plan") && !yield(name, journal.Verify(filepath.Join(dir, name))) {
				return
			}
		}
	}
}
