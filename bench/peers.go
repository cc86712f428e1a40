package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// peerResult is what peer.py prints. Its seconds leave out Python's start and the reading of files.
type peerResult struct {
	usage
	Train  float64 `json:"train_seconds"`
	Sample float64 `json:"sample_seconds"`
	Rate   float64 `json:"ess_per_second"`
	Rhat   float64 `json:"max_rhat"`
	NRMSE  float64 `json:"nrmse"`
}

func (b *bench) peer(name, folder string, length int) (r peerResult) {
	r.usage = decode(&r, *pythonFlag, filepath.Join(b.source, "peer.py"), name, folder,
		fmt.Sprint("--components=", *componentsFlag), fmt.Sprint("--length=", length))
	return r
}

// peers times the textbook model, and emucal's defaults, beside peer.py.
func (b *bench) peers() {
	const shortLength, longLength = 4000, 32000
	for _, folder := range b.folders {
		short := b.median(job{folder: folder, emulator: textbook(), sampler: "ess: 1000"})
		long := b.median(job{folder: folder, emulator: textbook(), sampler: "ess: 20000"})
		defaults := b.median(job{folder: folder, sampler: "ess: 1000"})
		train, sample, rate := short.stage("reduce", "train"), short.stage("calibrate"), long.ess()/long.stage("calibrate")

		b.row("%s\tPCA and training\tto ESS 1,000\tESS/s, long run\twhole job\twhole job, emucal's defaults\tpeak memory\tNRMSE\t", filepath.Base(folder))
		b.row("emucal\t%.2f s\t%.2f s\t%.0f\t%.2f s\t%.2f s\t%.0f MB\t%.3f\t",
			train, sample, rate, short.seconds, defaults.seconds, max(short.megabytes, long.megabytes), short.Emulator.NRMSE)
		for name := range strings.FieldsFuncSeq(*peersFlag, func(r rune) bool { return r == ',' }) {
			peer := b.peer(name, folder, shortLength)
			// A slow peer's time to an ESS of 1,000 follows from its rate, warm-up included.
			peerSample, peerRate := 1000/peer.Rate, peer.Rate
			if name == "batched" { // its short run reaches about that ESS, and its rate grows on a long one
				peerSample, peerRate = min(peerSample, peer.Sample), b.peer(name, folder, longLength).Rate
			}
			whole := peer.Train + peerSample
			b.row("%s, R-hat %.3f\t%.1f s\t%.1f s\t%.1f\t%.1f s\t\t%.0f MB\t%.3f\t", name, peer.Rhat, peer.Train, peerSample, peerRate, whole, peer.megabytes, peer.NRMSE)
			b.row("  emucal is faster by\t%.1f×\t%.1f×\t%.1f×\t%.1f×\t%.1f×\t\t\t", peer.Train/train, peerSample/sample, rate/peerRate, whole/short.seconds, whole/defaults.seconds)
		}
	}
}

// samplers times every method on one posterior, and emcee and dynesty on the same.
func (b *bench) samplers() {
	const evidenceError = 0.1
	// An error above the goal is scaled by the square root law. One below it earns no credit.
	toEvidence := func(seconds, err float64) float64 { return seconds * max(1, err*err/(evidenceError*evidenceError)) }
	for _, folder := range b.folders {
		var peer struct {
			EmceeESS       float64 `json:"emcee_ess"`
			EmceeSeconds   float64 `json:"emcee_seconds"`
			DynestySeconds float64 `json:"dynesty_seconds"`
			LogEvidence    float64 `json:"log_evidence"`
			Error          float64 `json:"log_evidence_error"`
		}
		decode(&peer, *pythonFlag, filepath.Join(b.source, "samplers.py"), folder, fmt.Sprint(*componentsFlag))
		emcee := peer.EmceeESS / peer.EmceeSeconds
		dynesty := peer.DynestySeconds * peer.Error * peer.Error / (evidenceError * evidenceError)
		b.row("%s\tseconds\tESS/s at ESS %.0f\tover emcee\tln Z\tto ±%g, over dynesty\tverdict", filepath.Base(folder), peer.EmceeESS, evidenceError)
		b.row("emcee\t%.1f\t%.0f\t\t\t\t", peer.EmceeSeconds, emcee)
		b.row("dynesty\t%.1f\t\t\t%.2f ± %.2f\t\t", peer.DynestySeconds, peer.LogEvidence, peer.Error)
		for method := range strings.FieldsSeq("auto hmc nuts metropolis ensemble tempering slice smc nested grid importance rejection laplace variational") {
			j := job{folder: folder, emulator: textbook(), sampler: "method: " + method, covariance: true}
			o := b.run(j)
			// Start-up weighs more in a short run, so rates are compared at the same ESS.
			j.sampler += fmt.Sprintf(", ess: %.0f", peer.EmceeESS)
			long := b.run(j)
			rate := long.ess() / long.stage("calibrate")
			seconds, evidence := o.stage("calibrate"), "\t"
			if z := o.LogEvidence; z != nil {
				evidence = fmt.Sprintf("%.2f ± %.2f\t%.0f×", z.Value, z.Error, dynesty/toEvidence(seconds, z.Error))
			}
			b.row("%s\t%.2f\t%.0f\t%.0f×\t%s\t%s", method, seconds, rate, rate/emcee, evidence, o.Verdict)
		}
	}
}
