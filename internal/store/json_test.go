package store

import (
	"math"
	"testing"
)

func TestUndefinedNumbersAreNullAndComeBack(t *testing.T) {
	type Score struct {
		Rhat float64 `json:"rhat"`
	}
	type figures struct {
		Score
		List    []Score    `json:"list"`
		Edges   [2]float64 `json:"edges"`
		Missing *Score     `json:"missing"`
		Hidden  float64    `json:"-"`
	}
	nan := math.NaN()
	v := &figures{Score: Score{nan}, List: []Score{{0}, {nan}}, Edges: [2]float64{math.Inf(-1), nan}, Hidden: nan}
	const want = `{"rhat":null,"list":[{"rhat":0},{"rhat":null}],"edges":[-1.7976931348623157e+308,null],"missing":null}`
	if got := string(Marshal(v)); got != want || !math.IsNaN(v.List[1].Rhat) {
		t.Errorf("got %s, and the value is now %v", got, v)
	}
	var back figures
	must(t, Unmarshal([]byte(want), &back))
	if got := string(Marshal(back)); got != want {
		t.Errorf("read back as %s", got)
	}
}
