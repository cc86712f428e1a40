package campaign

import (
	"encoding/binary"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/emucal/emucal/internal/lists"
)

// Visited returns a test of whether dir holds a run at a point, whose values are in the
// order of names. It counts failed runs, queued ones, and those of any version of a simulator.
func Visited(dir string, names []string) (func(point []float64) bool, error) {
	l, err := readLedger(filepath.Join(dir, journalName))
	if err != nil {
		return nil, err
	}
	visited := map[string]bool{}
	add := func(parameters []string, point []float64) {
		places := lists.Map(names, func(name string) int { return slices.Index(parameters, name) })
		if len(point) == len(names) && !slices.Contains(places, absent) {
			visited[string(bitsOf(lists.Pick(point, places)))] = true
		}
	}
	for _, r := range slices.AppendSeq(l.unconfirmed, maps.Values(l.records)) {
		add(r.layout.Parameters, r.Point)
	}
	arrays, err := readArrays(dir)
	for _, a := range arrays {
		for _, q := range slices.Concat(a.Tasks...) {
			add(a.Setup.Parameters, q.Point)
		}
	}
	return func(point []float64) bool { return len(visited) > 0 && visited[string(bitsOf(point))] }, err
}

func bitsOf(point []float64) (bits []byte) {
	for _, v := range point {
		bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(v))
	}
	return bits
}
