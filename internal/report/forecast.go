package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// ForecastTables gives the expected standard deviations, and ranks the planned measurements by what they do for all the quantities.
func ForecastTables(all []predict.Forecast) []Table {
	const shown = 30
	tables := []Table{{
		Caption: "Expected standard deviations",
		Header:  []string{"quantity", "now", "if measured", "with an exact emulator", "with both"},
		Rows: lists.Map(all, func(f predict.Forecast) []string {
			share := func(sd float64) string { return Sprintf("%.3g (%.0f%%)", sd, 100*sd/f.SD) }
			if f.SD == 0 {
				return []string{f.Parameter, "0", "0", "0", "0"}
			}
			return []string{f.Parameter, Sprintf("%.3g", f.SD), share(f.ExpectedSD), share(f.EmulatorAlone), share(f.ExactEmulator)}
		}),
	}}
	all = slices.DeleteFunc(slices.Clone(all), func(f predict.Forecast) bool { return !(f.SD > 0 && numeric.Finite(f.ExpectedSD)) })
	if len(all) == 0 || len(all[0].Ranking) < 2 {
		return tables
	}
	plain, exact := map[string][]float64{}, map[string][]float64{}
	for _, f := range all {
		for _, r := range f.Ranking {
			plain[r.Name], exact[r.Name] = append(plain[r.Name], r.ExpectedSD/f.SD), append(exact[r.Name], r.ExactEmulator/f.SD)
		}
	}
	names := lists.Map(all[0].Ranking, func(r predict.Ranked) string { return r.Name })
	lists.SortBy(names, func(name string) float64 { return stat.GeometricMean(plain[name], nil) })
	percent := func(share float64) string { return Sprintf("%.3g%%", math.Round(1e4*share)/100) }
	return append(tables, Table{
		Caption: "Each measurement alone, by the share of the standard deviations that it leaves (their geometric mean)" + only(shown, len(names), "measurements"),
		Header:  []string{"measurement", "if measured", "with an exact emulator too", "narrows most", "to"},
		Rows: lists.Map(names[:min(shown, len(names))], func(name string) []string {
			best := floats.MinIdx(plain[name])
			return []string{name, percent(stat.GeometricMean(plain[name], nil)), percent(stat.GeometricMean(exact[name], nil)), all[best].Parameter, percent(plain[name][best])}
		}),
	})
}
