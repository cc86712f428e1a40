// Package compare sets calibrations side by side: their Bayes factors, the shifts
// between their posteriors, and averages weighted by the evidence.
package compare
