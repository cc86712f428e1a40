package pipeline

import (
	"math"
	"slices"
	"testing"
)

func TestMakeFiniteLeavesOnlyWhatJSONHolds(t *testing.T) {
	type inner struct{ Rhat float64 }
	v := struct {
		List    []inner
		Edge    [2]float64
		Missing *inner
		Hidden  float64 `json:"-"`
	}{List: []inner{{1}, {math.NaN()}}, Edge: [2]float64{math.Inf(-1), 2}, Hidden: math.NaN()}
	if undefined := makeFinite(&v); !slices.Equal(undefined, []string{"Rhat"}) {
		t.Errorf("undefined fields: %v", undefined)
	}
	if got, want := marshal(v), `{"List":[{"Rhat":1},{"Rhat":0}],"Edge":[-1.7976931348623157e+308,2],"Missing":null}`; got != want {
		t.Errorf("got %s", got)
	}
}
