package emulator

import (
	"bytes"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/expect"
)

func TestRecordNamesItsFamily(t *testing.T) {
	runs := simulate(1, 30, 2, 0, spectrum)
	m := fit(t, runs, Options{})
	named := func(field string) Record {
		record := m.Record()
		record.Header = bytes.ReplaceAll(record.Header, []byte(`"family":"pca-gp",`), []byte(field))
		return record
	}
	unnamed := expect.Must(Restore(named("")))
	if unnamed.Info().Family != "pca-gp" || !mat.Equal(unnamed.Predict(runs.X).SD, m.Predict(runs.X).SD) {
		t.Errorf("a record without a name gave another model, of the family %q", unnamed.Info().Family)
	}
	if _, err := Restore(named(`"family":"other",`)); err == nil || !strings.Contains(err.Error(), `"other"`) {
		t.Errorf("an unknown family: %v", err)
	}
}
