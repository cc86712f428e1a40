// Package process holds a Gaussian process over x and the controls, in a form of
// low rank: it is interpolated between its values on a grid of nodes (structured
// kernel interpolation; Wilson and Nickisch 2015).
package process

import "math"

// Matern returns the Matérn 5/2 correlation at a distance, and the derivative of its logarithm along the length.
func Matern(distance, length float64) (value, logSlope float64) {
	h := math.Sqrt(5) * math.Abs(distance) / length
	polynomial := 1 + h + h*h/3
	return polynomial * math.Exp(-h), h * h * (1 + h) / (3 * length * polynomial)
}

// Correlation returns the product of the Matérn correlations along each coordinate.
func Correlation(a, b, lengths []float64) float64 {
	product := 1.0
	for j, length := range lengths {
		value, _ := Matern(a[j]-b[j], length)
		product *= value
	}
	return product
}

// Nugget is added to the variance at each node, so that the longest lengths can be factored.
const Nugget = 1e-6
