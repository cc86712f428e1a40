package campaign

import (
	"slices"
	"time"

	"github.com/emucal/emucal/simulator/internal/listing"
)

// A run counts only if the simulator's files stood still throughout it. Whoever
// makes it stores it with the changes that it saw, as unconfirmed. The session
// confirms it if they prove to be the simulator's own writing.

// identity is what those who make runs must know of the simulator's state.
type identity struct {
	Name  string
	Files []listing.File
	// Listed is when the files were listed. It is 0 in a job array of format 1.
	Listed int64

	dir string
}

func (v *survey) identity() identity {
	return identity{Name: v.current.Name, Files: slices.Clone(v.current.files), Listed: v.listedAt, dir: v.sources.Dir}
}

func (id identity) watch(dir string) *listing.Watcher { return listing.Watch(dir, id.Files, id.Listed) }

// edited lists the files whose contents differ from the listing, of those chosen.
func (id identity) edited(chosen func(listing.File) bool) (paths []string) {
	id.Files = slices.DeleteFunc(slices.Clone(id.Files), func(f listing.File) bool { return !chosen(f) })
	for _, change := range id.watch(id.dir).Changes(time.Now()) {
		paths = append(paths, change.Path)
	}
	return paths
}

// Verify fails if a file that only the user writes has been edited.
func (id identity) Verify() error {
	return changedError(id.edited(func(f listing.File) bool { return f.Writer == listing.User }))
}

// ownWrite decides whether the simulator is what changes a file that has changed
// during every run so far, and was seen with that many stamps. A person saves once or
// twice, so it takes more, or fewer if no more runs will tell.
func ownWrite(c listing.Change, stamps int, final bool) bool {
	const enough, enoughAtTheEnd = 5, 3
	switch {
	case c.Writer == listing.User && c.Edited:
		return false
	case c.Writer == listing.Simulator, final && c.Role == listing.Unnamed && c.Grew:
		return true
	}
	return stamps >= enough || final && stamps >= enoughAtTheEnd
}

// evidence is what the runs of one identity have shown of the files that change.
type evidence struct {
	stamps map[string]map[listing.Stamp]bool
	// foreign holds the files that changed, though some run left them alone.
	foreign map[string]bool
	// quiet says that a good run left all the files alone.
	quiet bool
}

// excused reports whether a change does not count against a run: it is the
// simulator's own, or an edit that the user has since accepted.
func (s *session) excused(c listing.Change) bool {
	h, listed := s.survey.history, listing.Find(s.identity.Files, c.Path)
	return h.isWritten(c.File) || !c.Edited && h.Touched[c.Path] || c.Edited && listed != nil && listed.Stamp == c.Stamp
}

// weigh adds an unconfirmed run to the evidence, and reports whether the run shows a
// change that is not the simulator's.
func (s *session) weigh(r *record, final bool) (foreign bool) {
	e := &s.evidence
	if e.stamps == nil {
		e.stamps, e.foreign = map[string]map[listing.Stamp]bool{}, map[string]bool{}
	}
	for _, c := range r.Changes {
		if s.excused(c) {
			continue
		}
		// A write within the tick of the one before leaves no trace.
		leftAlone := !c.During && r.Failure == "" && time.Duration(r.Ended-c.Changed) > 2*listing.Tick
		if e.quiet || leftAlone && c.Writer != listing.Simulator || c.Writer == listing.User && c.Edited {
			e.foreign[c.Path] = true
		}
		if e.stamps[c.Path] == nil {
			e.stamps[c.Path] = map[listing.Stamp]bool{}
		}
		e.stamps[c.Path][c.Stamp] = true
		switch {
		case e.foreign[c.Path]:
			foreign = true
		case !ownWrite(c, len(e.stamps[c.Path]), final):
		case c.Edited:
			s.survey.markWritten(c.File)
		default:
			s.survey.history.Touched[c.Path], s.survey.unsaved = true, true
		}
	}
	return foreign
}

func (s *session) allExcused(r *record) bool {
	return !slices.ContainsFunc(r.Changes, func(c listing.Change) bool { return !s.excused(c) })
}

// unconfirmed lists this identity's runs that wait for confirmation.
func (s *session) unconfirmed() []*record {
	return slices.DeleteFunc(slices.Clone(s.ledger.unconfirmed), func(r *record) bool {
		return r.layout.Simulator != s.identity.Name || !r.supersedes(s.ledger.records[r.Key])
	})
}

// confirm weighs the unconfirmed runs, and stores those that prove good.
func (s *session) confirm(final bool) error {
	runs := s.unconfirmed()
	for _, r := range runs {
		s.weigh(r, false)
	}
	for _, r := range runs {
		s.weigh(r, final)
	}
	for _, r := range runs {
		if s.allExcused(r) {
			if err := s.accept(r); err != nil {
				return err
			}
		}
	}
	return nil
}
