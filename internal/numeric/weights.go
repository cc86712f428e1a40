package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// LogSqrt2Pi is ln √(2π).
const LogSqrt2Pi = 0.918938533204672741780329736406

// LogAdd returns ln(eᵃ + eᵇ).
func LogAdd(a, b float64) float64 {
	if math.IsInf(min(a, b), -1) {
		return max(a, b)
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

// LogMeanExp returns the logarithm of the mean of the values' exponentials.
func LogMeanExp(values []float64) float64 {
	return floats.LogSumExp(values) - math.Log(float64(len(values)))
}

// Weights returns weights from their logarithms, scaled so that the largest is 1.
func Weights(logWeights []float64) []float64 {
	top, weights := slices.Max(logWeights), make([]float64, len(logWeights))
	for i, l := range logWeights {
		weights[i] = math.Exp(l - top)
	}
	return weights
}

// KishESS returns the effective sample size (Σw)²/Σw² of independent weighted draws.
func KishESS(weights []float64) float64 {
	sum := floats.Sum(weights)
	return sum * sum / floats.Dot(weights, weights)
}
