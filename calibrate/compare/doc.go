// Package compare sets calibrations side by side.
//
// [Models] gives their Bayes factors, the shifts between their posteriors, and
// averages weighted by the evidence.
package compare
