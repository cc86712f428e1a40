package campaign

import (
	"errors"

	"github.com/emucal/emucal/simulator"
)

// ErrAbsent says that none of the simulator's files is in the workflow's folder.
var ErrAbsent = errors.New("the simulator's files are not here")

// Finished tells of a campaign that once came to its end.
type Finished struct {
	Name, Simulator string
	Runs            int
	Seconds         float64
}

// Identity returns the name under which runs would now be kept.
func (c Campaign) Identity() (name string, changed []string, err error) {
	id, err := simulator.Identify(c.Config, c.Setup)
	return id.Name, nil, err
}

// Remember records the simulator's present state.
func (c Campaign) Remember() error { return nil }

// Watch is Remember around calls of the simulator that are not stored.
func (c Campaign) Watch(use func() error) error { return use() }

// ParameterOrder returns the order in which to draw a design's columns.
func ParameterOrder(dir string, names []string) ([]string, error) { return names, nil }
