package table

import "gonum.org/v1/gonum/mat"

// ReadCovariance is [Measurements.ReadCovariance] for observables without errors.
func ReadCovariance(paths, observables []string) (*mat.SymDense, error) {
	covariance, _, err := readMatrixOf(observables, paths)
	return covariance, err
}
