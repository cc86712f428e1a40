package calibrate

import "github.com/emucal/emucal/emulator"

// CurvePoints returns the curves on which the data's groups and x put plainly named
// observables, for [emulator.Runs]. Nil data have none.
func (d *Data) CurvePoints() map[string]string {
	if d == nil {
		return nil
	}
	return emulator.CurvePoints(d.requests.Outputs, d.groups, d.x)
}
