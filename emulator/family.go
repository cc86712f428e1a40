package emulator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

// family is one kind of emulator, trained. It predicts k independent Gaussian
// components. [Model] turns those into observables, scores them and stores them,
// in the same way for every family. Points are rows of unit coordinates.
type family interface {
	Emulator
	// leftOut returns the transformed observables at each training run, as predicted without that run.
	leftOut() (mean, variance *mat.Dense)
	// covariance is [Model.ComponentCovariance].
	covariance(c int, unit *mat.Dense) (covariance *mat.Dense, runNoise float64)
	// record returns what must be stored beside the reduction and the [Info].
	record() (features any, arrays []namedArray)
}

// families restores a stored family, by the name in [Info].
func families() map[string]func(*Reduction, modelHeader, Record) (family, error) {
	return map[string]func(*Reduction, modelHeader, Record) (family, error){
		pcaGPName: restorePCAGP, networkName: restoreNetworks, relatedName: restoreRelated,
	}
}

// columnsOf returns the part of m that belongs to the components [from, to), of k in all.
func columnsOf(m Moments, from, to, k int) Moments {
	part := func(a *mat.Dense) *mat.Dense {
		if a == nil {
			return nil
		}
		n, columns := a.Dims()
		return linalg.View(a, 0, n, from*columns/k, to*columns/k)
	}
	return Moments{Mean: part(m.Mean), Variance: part(m.Variance), MeanGrad: part(m.MeanGrad), VarianceGrad: part(m.VarianceGrad)}
}
