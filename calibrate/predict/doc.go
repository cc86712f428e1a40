// Package predict draws conclusions from joint draws of predictions, as
// calibrate.Posterior.Predict makes them: bands, probabilities, the pulls of
// held-out values, and forecasts of what planned measurements would teach.
//
// Every table of draws has a row for each draw and a column for each quantity.
package predict
