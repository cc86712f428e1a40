package campaign

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/emucal/emucal/simulator/internal/journal"
)

// Finished tells of a campaign that once came to its end. It shows runs to be lost
// where the plan cannot: if that is gone too, or is of format 1.
type Finished struct {
	// Name is that of the campaign, and Simulator the identity of its runs.
	Name, Simulator string
	Runs            int
	Seconds         float64
}

// Verify names each checksummed file in a campaign's folder, with what is wrong
// with it or nil. [Campaign.Run] mends them from the copy that every entry has.
func Verify(dir string, finished ...Finished) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		plans, err := readPlans(dir, finished)
		path, keys := filepath.Join(dir, journalName), map[string]bool{}
		if exists(path) {
			err = cmp.Or(err, journal.Verify(path, func(text []byte) {
				if rest, ok := bytes.CutPrefix(text, []byte(`{"run":{"key":"`)); ok { // decoding takes ten times as long
					key, _, _ := bytes.Cut(rest, []byte(`"`))
					keys[string(key)] = true
				}
			}))
		}
		lost := 0
		for _, p := range plans {
			lost += p.lost(keys, func() *ledger { l, _ := readLedger(path); return l }) // journal.Verify has had the error
		}
		if lost > 0 {
			err = fmt.Errorf("%s %s", path, lacks(lost))
		}
		if (err != nil || exists(path)) && !yield(journalName, err) {
			return
		}
		names := planFiles(dir)
		if exists(filepath.Join(dir, historyName)) || slices.ContainsFunc(plans, func(p *plan) bool { return p.Listed }) {
			names = append(names, historyName)
		}
		for _, name := range names {
			if !yield(name, journal.Verify(filepath.Join(dir, name), func([]byte) {})) {
				return
			}
		}
	}
}

func lacks(lost int) string {
	return fmt.Sprintf("is damaged: it was cut short or lost, and lacks %d runs that had ended", lost)
}

func planFiles(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a folder that is not there has none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".plan" {
			names = append(names, entry.Name())
		}
	}
	return names
}

// readPlans returns a folder's plans, with what finished says of those that do not
// know what was stored, and an empty plan for each that is missing.
func readPlans(dir string, finished []Finished) (plans []*plan, err error) {
	for _, name := range planFiles(dir) {
		p, err := journal.Load[plan](filepath.Join(dir, name))
		if err != nil {
			return nil, err
		} else if p != nil {
			plans = append(plans, p)
		}
	}
	for _, f := range finished {
		i := slices.IndexFunc(plans, func(p *plan) bool { return p.Name == f.Name })
		if i < 0 {
			i, plans = len(plans), append(plans, &plan{Name: f.Name, Simulator: f.Simulator})
		}
		if p := plans[i]; !p.Listed && (p.Simulator == f.Simulator || p.Version == f.Simulator) {
			p.Stored, p.Seconds = f.Runs, f.Seconds
		}
	}
	return plans, nil
}

func (p *plan) count(keys map[string]bool) (n int) {
	for _, key := range p.Keys {
		if keys[key] {
			n++
		}
	}
	return n
}

// lost counts the runs that had ended and are not among a journal's keys.
func (p *plan) lost(keys map[string]bool, read func() *ledger) int {
	lost := p.Stored - p.count(keys)
	if !p.Listed && lost > 0 {
		// The count may be that of an earlier design, whose runs are all there.
		lost = p.Stored
		for _, r := range read().records {
			if r.layout.Simulator == p.Simulator {
				lost--
			}
		}
	}
	return max(0, lost)
}

// lost is [plan.lost] for a journal that has been read.
func (l *ledger) lost(p *plan) int {
	keys := make(map[string]bool, len(p.Keys))
	for _, key := range p.Keys {
		keys[key] = l.records[key] != nil
	}
	return p.lost(keys, func() *ledger { return l })
}

// eachLayout visits the layouts of a journal, without decoding its runs.
func eachLayout(path string, visit func(*layout)) error {
	return journal.ReadText(path, func(text []byte) error {
		var e entry
		if !bytes.HasPrefix(text, []byte(`{"layout":`)) {
			return nil
		} else if err := json.Unmarshal(text, &e); err != nil {
			return err
		}
		visit(e.Layout)
		return nil
	})
}
