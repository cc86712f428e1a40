package store

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

func TestRowsBecomeColumnsAndComeBack(t *testing.T) {
	type band struct {
		Low float64 `json:"low"`
	}
	type row struct {
		Name  string    `json:"name"`
		Prior band      `json:"prior"`
		List  []float64 `json:"list"`
		Added float64   `json:"added"`
	}
	rows := []row{{"a", band{1}, []float64{2, 3}, 4}, {"b", band{5}, []float64{6}, 7}}
	table := FromRows(rows, "observable")
	if want := []string{"observable", "prior_low", "list", "added"}; !slices.Equal(table.Names(), want) {
		t.Errorf("the columns are %v", table.Names())
	}
	if back := ToRows[row](table, "observable"); !reflect.DeepEqual(back, rows) {
		t.Errorf("read back as %v", back)
	}
	table.Columns = table.Columns[:3]
	if added := ToRows[row](table, "observable")[1].Added; !math.IsNaN(added) {
		t.Errorf("a column that an earlier format lacks reads as %v", added)
	}
}
