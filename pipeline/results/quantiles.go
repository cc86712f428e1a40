package results

import (
	"cmp"

	"github.com/emucal/emucal/calibrate"
)

// These files hold the distributions behind the bands of [PredictiveFile] and [CurvesFile], row
// for row. Results of the first release lack them.
var (
	PredictiveQuantilesFile = rowsCodec[QuantileRow]("predictive_quantiles.arrow", "")
	CurveQuantilesFile      = rowsCodec[QuantileRow]("curve_quantiles.arrow", "")
)

// QuantileRow holds the knots of two [calibrate.Quantiles]. A list is empty where no draw is a number.
type QuantileRow struct {
	Prior     []float64 `json:"prior"`
	Posterior []float64 `json:"posterior"`
}

// NewQuantileRow returns the row of two bands.
func NewQuantileRow(prior, posterior calibrate.Band) QuantileRow {
	return QuantileRow{prior.Quantiles.Knots(), posterior.Quantiles.Knots()}
}

func (r QuantileRow) complete(prior, posterior *calibrate.Band) {
	prior.Quantiles, posterior.Quantiles = calibrate.QuantilesAt(r.Prior), calibrate.QuantilesAt(r.Posterior)
}

// Predictive returns a system's measurements with their predictions, whose bands have their quantiles.
func (f *Folder) Predictive(system string) ([]calibrate.ObservableFit, error) {
	fits, errFits := Read(f, PredictiveFile.Of(system))
	rows, err := Optional(f, PredictiveQuantilesFile.Of(system))
	for i := range min(len(fits), len(rows)) {
		rows[i].complete(&fits[i].Prior, &fits[i].Posterior)
	}
	return fits, cmp.Or(errFits, err)
}

// CompleteCurves gives the bands of the folder's curves, as its summary has them, their quantiles.
func (f *Folder) CompleteCurves(curves []calibrate.Curve) error {
	rows, err := Optional(f, CurveQuantilesFile)
	for _, c := range curves {
		for i := 0; i < len(c.X) && len(rows) > 0; i, rows = i+1, rows[1:] {
			rows[0].complete(&c.Prior[i], &c.Posterior[i])
		}
	}
	return err
}
