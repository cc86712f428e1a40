package numeric

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/expect"
)

func TestKeepFinite(t *testing.T) {
	got := KeepFinite([]float64{math.NaN(), 0, math.Inf(1), -math.MaxFloat64, math.Inf(-1)})
	if !slices.Equal(got, []float64{0, -math.MaxFloat64}) {
		t.Errorf("kept %v", got)
	}
}

func TestQuantile(t *testing.T) {
	for p, want := range map[float64]float64{0: 1, 0.25: 1.75, 0.5: 3, 0.9: 6.8, 1: 8} {
		expect.Near(t, "quantile", Quantile([]float64{1, 2, 4, 8}, p), want, 1e-14)
	}
	expect.Near(t, "median beside an infinity", Median([]float64{math.Inf(1), 1, 2}), 2, 0)
	expect.Near(t, "rank past the end", OrderStatistic([]float64{1, 2}, 5), 2, 0)
	if !math.IsNaN(Median(nil)) {
		t.Error("no values have a median")
	}
}

func TestThinningVisitsEveryWalkerEqually(t *testing.T) {
	const walkers, steps, kept = 16, 200, 320
	x := mat.NewDense(walkers*steps, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(i % walkers) }, x)
	var visits [walkers]float64
	for _, walker := range Thin(x, kept).RawMatrix().Data {
		visits[int(walker)]++
	}
	for _, count := range visits {
		expect.Near(t, "visits", count, kept/walkers, 5)
	}
	if Thin(x, walkers*steps) != x {
		t.Error("thinned a matrix that was small enough")
	}
}

func TestWeightsFarBelowTheSmallestFloat(t *testing.T) {
	logs := []float64{-2000, -2000 + math.Log(3), math.Inf(-1)}
	expect.Near(t, "sum", LogAdd(LogAdd(logs[0], logs[1]), logs[2]), -2000+math.Log(4), 1e-12)
	expect.Near(t, "mean", LogMeanExp(logs), -2000+math.Log(4.0/3), 1e-12)
	expect.Near(t, "ESS", KishESS(Weights(logs)), 1.6, 1e-12)
}
