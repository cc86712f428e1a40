package calibrate

import (
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/internal/lists"
)

// EmulatorScores is the old name of [check.Emulator].
type EmulatorScores = check.Emulator

// Leeway is replaced by [Data.Transformable].
func (d *Data) Leeway() []float64 { return lists.Pick(d.sigmaWithNormalisations(), d.place) }
