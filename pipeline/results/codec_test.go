package results

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/closure"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/store"
)

// fill gives every exported field below v a value of its own, and every list two
// items. So a field that is added to a type and forgotten in its codec fails a test.
func fill(v reflect.Value, next *int) {
	switch *next++; v.Kind() {
	case reflect.Float64:
		v.SetFloat(float64(*next) / 7)
	case reflect.Int, reflect.Int64:
		v.SetInt(2)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(fmt.Sprint("text ", *next))
	case reflect.Pointer:
		if v.Type() == reflect.TypeFor[*mat.Dense]() {
			v.Set(reflect.ValueOf(mat.NewDense(2, 2, []float64{float64(*next), 0.5, -1, 1e-300})))
			return
		}
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			fill(v.Index(i), next)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Type != reflect.TypeFor[*calibrate.Quantiles]() { // these have files of their own
				fill(value, next)
			}
		}
	}
}

func recode[T any](t *testing.T, c store.Codec[T], v T) T {
	t.Helper()
	var file bytes.Buffer
	if err := c.Encode(&file, v); err != nil {
		t.Fatalf("%s: %v", c.Name, err)
	}
	back, err := c.Decode(file.Bytes())
	if err != nil {
		t.Fatalf("%s: %v", c.Name, err)
	}
	return back
}

// roundTrip writes and reads a full value. The adjustments take out what another file holds.
func roundTrip[T any](t *testing.T, c store.Codec[T], adjustments ...func(*T)) {
	t.Helper()
	var v T
	fill(reflect.ValueOf(&v).Elem(), new(int))
	for _, adjust := range adjustments {
		adjust(&v)
	}
	if back := recode(t, c, v); !reflect.DeepEqual(back, v) {
		t.Errorf("%s:\nwrote %s\nread  %s", c.Name, store.Marshal(v), store.Marshal(back))
	}
}

func TestEveryCodecGivesBackWhatItWasGiven(t *testing.T) {
	roundTrip(t, ParametersFile)
	roundTrip(t, ColumnsFile)
	roundTrip(t, DataFile, func(d *Data) {
		d.System, d.Covariance, d.CovarianceFile, d.Files, d.Lines = "", nil, "", nil, nil
	})
	roundTrip(t, TrainingFiles.Outputs)
	roundTrip(t, WavesFile)
	roundTrip(t, ScreeningFile)
	roundTrip(t, ScoresFile)
	roundTrip(t, ValidationFile, func(v *emulator.Validation) {
		v.NRMSE, v.NMedAE, v.Coverage90, v.MedianPull, v.Missing = 0, 0, 0, 0, nil
	})
	roundTrip(t, PosteriorFile)
	roundTrip(t, PredictiveFile)
	roundTrip(t, DependenceFile)
	roundTrip(t, DerivedFile)
	roundTrip(t, PredictionsFile, func(p **Predictions) {
		r := &(*p).Rows
		r.System, r.Systematics, r.Percent, r.Covariance, r.CovarianceFile, r.Files, r.Lines = "", nil, nil, nil, "", nil, nil
	})
	roundTrip(t, CurvesFile)
	roundTrip(t, CurveQuantilesFile)
	roundTrip(t, ChecksFile, func(c **Checks) {
		r := (*c).Sampler
		r.Draws, r.LogPrior, r.LogLikelihood, (*c).Derived[0].Draws, (*c).Derived[1].Draws = nil, nil, nil, nil, nil
	})
	roundTrip(t, ClosureFile, func(r **closure.Result) {
		for _, s := range (*r).Suites {
			s.Parameters = []string{s.Scores[0].Name, s.Scores[1].Name}
		}
	})
	roundTrip(t, SobolFile)
	roundTrip(t, InformationFile)
	roundTrip(t, FitFile)
}

func TestAnUndefinedScoreStaysUndefined(t *testing.T) {
	scores := recode(t, ScoresFile, &calibrate.EmulatorSummary{NRMSE: math.NaN()})
	checks := &Checks{Parameters: make([]calibrate.Summary, 1)}
	checks.Parameters[0].Rhat = math.NaN()
	if rhat := recode(t, ChecksFile, checks).Parameters[0].Rhat; !math.IsNaN(scores.NRMSE) || !math.IsNaN(rhat) {
		t.Errorf("NRMSE reads as %v, and R-hat as %v", scores.NRMSE, rhat)
	}
}
