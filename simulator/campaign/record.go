package campaign

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/listing"
)

// run is one call of the simulator.
type run struct {
	Key   string    `json:"key"`
	Point []float64 `json:"point"`
	Seed  uint64    `json:"seed"`
}

// record is how a run ended: with values, or with a failure.
type record struct {
	run
	Layout  string  `json:"layout"`
	Values  floats  `json:"values,omitempty"`
	Errors  floats  `json:"errors,omitempty"`
	Failure string  `json:"failure,omitempty"`
	Log     string  `json:"log,omitempty"`
	Seconds float64 `json:"seconds"`
	Ended   int64   `json:"ended"` // nanoseconds since 1970
	// Curves are those that the layout names.
	Curves      []storedCurve          `json:"curves,omitempty"`
	Coordinates []simulator.Coordinate `json:"coordinates,omitempty"`
	// Changes are the simulator's files that did not stand still.
	Changes []listing.Change `json:"changes,omitempty"`

	layout *layout
}

func (r *record) began() int64 { return r.Ended - int64(r.Seconds*1e9) }

// layout holds the names that many records share.
type layout struct {
	ID          string   `json:"id"`
	Simulator   string   `json:"simulator"`
	Parameters  []string `json:"parameters"`
	Observables []string `json:"observables"`
	Curves      []string `json:"curves,omitempty"`
	// Listed is false for runs of format 1, whose simulator's files were not listed.
	Listed bool `json:"listed,omitempty"`

	known     map[nameList][]int
	knownGaps map[nameList]gaps
	named     map[string]curve.Points
}

func newLayout(simulator identity, parameters, observables []string, curves ...string) *layout {
	id := digest(fmt.Appendf(nil, "%q %q %q", simulator.Name, parameters, observables))
	if len(curves) > 0 {
		id = digest(fmt.Appendf(nil, "%s %q", id, curves))
	}
	return &layout{ID: id, Curves: curves, Simulator: simulator.Name, Parameters: parameters, Observables: observables, Listed: simulator.Listed != 0}
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

const absent = -1

// places returns where each of the names is among a record's values, or absent.
// The same few lists are asked of every record, so the answers are remembered.
func (l *layout) places(names []string) []int {
	if len(names) == 0 {
		return nil
	}
	list := nameList{&names[0], len(names)}
	if l.known[list] == nil {
		columns := make(map[string]int, len(l.Observables))
		for j, name := range l.Observables {
			columns[name] = j + 1
		}
		places := make([]int, len(names))
		for i, name := range names {
			places[i] = columns[name] + absent
		}
		if l.known == nil {
			l.known = map[nameList][]int{}
		}
		l.known[list] = places
	}
	return l.known[list]
}

// nameList identifies a slice of names that is never changed.
type nameList struct {
	first  *string
	length int
}

// defect says why the record is of no use to someone who needs the given
// observables, or is empty. It is not stored, since the needs change with the
// data while the run stays as it is.
func (r *record) defect(needed []string) string {
	if r.Failure != "" {
		return r.Failure
	}
	gaps := r.layout.gaps(needed)
	if gaps.lacking != nil {
		return fmt.Sprintf("it gave no value for %s; it gave %s", fault.List(gaps.lacking), fault.List(r.layout.offered()))
	}
	var invalid []string
	for i, j := range r.layout.places(needed) {
		if j != absent && (math.IsNaN(r.Values[j]) || math.IsInf(r.Values[j], 0)) {
			invalid = append(invalid, needed[i])
		}
	}
	if invalid != nil {
		return "it gave no finite number for " + fault.List(invalid)
	}
	for _, p := range gaps.curves {
		if err := r.curve(p.Group).Reaches(p.X); err != nil {
			return err.Error()
		}
	}
	return ""
}

// offered names the layout's curves and values in a message.
func (l *layout) offered() []string {
	return append(lists.Map(l.Curves, func(name string) string { return name + "[x]" }), l.Observables...)
}

// supersedes reports whether r should be used instead of another record of the
// same run. A failure never displaces values.
func (r *record) supersedes(old *record) bool {
	if old == nil {
		return true
	}
	if finished := r.Failure == ""; finished != (old.Failure == "") {
		return finished
	}
	return r.Ended > old.Ended
}

// floats are stored as the base64 of little-endian doubles, which holds NaN and
// is read many times faster than decimals.
type floats []float64

func (f floats) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float64(f))
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(nil, raw), nil
}

func (f *floats) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*f = make(floats, len(raw)/8)
	_, err = binary.Decode(raw, binary.LittleEndian, []float64(*f))
	return err
}
