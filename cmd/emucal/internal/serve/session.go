package serve

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/results"
)

// identity tells results from those that a later run has put in their place.
type identity struct {
	Dir    string `json:"dir"`
	Digest string `json:"digest"`
}

// open returns the results at a path. Their digest covers the data, the emulators and the draws,
// so it outlasts an analysis or a new report.
func open(path string) (*results.Folder, identity, error) {
	f, err := pipeline.Open(path)
	if err != nil {
		return nil, identity{}, err
	}
	names := []string{results.PosteriorFile.Name}
	for _, s := range f.Workflow.AllSystems() {
		names = append(names, results.DataFile.Of(s.Name).Name, results.EmulatorFile.Of(s.Name).Name)
	}
	sums := slices.DeleteFunc(f.Checksums(), func(c results.Checksum) bool { return !slices.Contains(names, c.Name) })
	dir, err := filepath.Abs(f.Dir())
	return f, identity{dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, sums)))}, err
}

// reopen refuses a folder that holds other results by now.
func (id identity) reopen() (*results.Folder, error) {
	f, now, err := open(id.Dir)
	if err == nil && now != id {
		return nil, fault.At(id.Dir, 0, "these results are out of date: a later run has replaced them").
			WithFix("Open the folder again. To keep both, give each run its own `out`.")
	}
	return f, err
}

// session holds what has been built from one set of results.
type session struct {
	id     identity
	folder *results.Folder
	client *Client
	// byHeader spares a repeated request the decoding of its header.
	byHeader  map[string]*function
	views     map[viewKey]*view
	posterior *calibrate.Posterior
	// close stops any simulator that the posterior calls.
	close func()
}

// sessions are in order of use, the latest last.
type sessions []*session

// mostSessions bounds the memory of a client that goes through many results.
const mostSessions = 16

func (all *sessions) function(header []byte) *function {
	for i, s := range slices.Backward(*all) {
		if f := s.byHeader[string(header)]; f != nil {
			*all = append(slices.Delete(*all, i, i+1), s)
			return f
		}
	}
	return nil
}

// of returns the session of some results. Its folder is opened anew, since more may have to be read from it.
func (all *sessions) of(id identity, client *Client) (*session, error) {
	f, err := id.reopen()
	if err != nil {
		return nil, err
	}
	for _, finding := range f.Staleness() {
		fmt.Fprintf(client, "warning: %s: %s\n", id.Dir, finding)
	}
	s := &session{id: id, client: client, byHeader: map[string]*function{}, views: map[viewKey]*view{}, close: func() {}}
	if i := slices.IndexFunc(*all, func(s *session) bool { return s.id == id }); i >= 0 {
		s = (*all)[i]
		*all = slices.Delete(*all, i, i+1)
	}
	all.keep(mostSessions - 1)
	s.folder, *all = f, append(*all, s)
	return s, nil
}

// keep closes all but the latest n.
func (all *sessions) keep(n int) {
	excess := max(0, len(*all)-n)
	for _, s := range (*all)[:excess] {
		s.close()
	}
	*all = slices.Delete(*all, 0, excess)
}

// openPosterior builds the posterior, which stays open until the session closes.
func (s *session) openPosterior(ctx context.Context) error {
	if s.posterior != nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	opened, closing, ended := make(chan *calibrate.Posterior), make(chan struct{}), make(chan error, 1)
	go func(f *results.Folder) {
		ended <- analysis.WithPosterior(ctx, f, pipeline.Options{Emucal: self}, func(p *calibrate.Posterior) error {
			opened <- p
			<-closing
			return nil
		})
	}(s.folder)
	select {
	case err := <-ended:
		return s.folder.Workflow.Locate(err)
	case s.posterior = <-opened:
		s.close = func() { close(closing); <-ended }
		return nil
	}
}
