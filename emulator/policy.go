package emulator

import (
	"math"
	"slices"

	"github.com/emucal/emucal/gp"
)

// This file has every threshold of the automatic choices, in the order in which
// they apply, to n runs of d inputs and m observables. docs/emulator.md says
// what each rule earns, and each has a test that fails without it.

// The shared process, which judges transforms, outliers, noisy values and weights.
const (
	// It is fitted to a blend of the leading components of some evenly spaced
	// observables. More would cost time, and change its lengths little.
	sharedComponents  = 4
	sharedObservables = 128
	// Values are clipped at this many robust sds, so that outliers do not steer the fit.
	sharedClip = 4
	// An observable whose deciles differ by this factor enters by its logarithm. Otherwise
	// it looks like one spike, and the process is too rough to judge its transform.
	sharedDecades = 1e4
	// Larger designs are split into blocks of this size, since a block costs n³.
	sharedBlockRuns = 640
)

// Transforms.
const (
	// The likelihood is linearised over the width of an error. So a transform
	// needs the measurement, and 90% of the run errors, to be within this share.
	maxRelativeError = 0.2
	// A measurement cannot veto a transform without which a tenth of the runs are missed by this
	// many times their value, if the transform brings the typical miss within maxRelativeError.
	unresolved = 1
	// A transform must bring a relative gain of (transformMargin + 1/m)/√n. Among
	// many observables a choice made by chance costs little; alone it shapes the posterior.
	transformMargin = 0.25
	// It may raise the residuals in the observable's own units by at most this
	// factor. The Box-Cox criterion rewards any precision on a floor of tiny
	// values, even where the logarithm makes the step above that floor steeper.
	transformLoss = 1.5
	// Related observables under different transforms need further components. So
	// an observable accepts a relative loss of sharingBonus/√n to take the commonest.
	sharingBonus = 2
)

// Outliers. Dropping a true feature is worse than keeping an outlier, so a
// value counts only if its leave-one-out residual exceeds all of the first three.
const (
	outlierResiduals = 8 // times the typical residual, with the value's declared error
	outlierSpreads   = 1 // times the observable's robust sd over the runs
	outlierExcess    = 3 // times the prediction's distance from the median, if it is not ordinary
	// Ordinary values lie within this many robust sds of the median. Such a value
	// may be just across a true step, so it needs ordinaryResiduals in place of outlierResiduals.
	ordinarySpreads   = 2.5
	ordinaryResiduals = 30
	// A true peak has flanks. The value stays if two of its flankRuns nearest runs
	// are missed by flankMedians times the median residual, and by flankShare of its own.
	flankRuns    = 5
	flankMedians = 4
	flankShare   = 0.01
	// A run is dropped if most of its values are outliers, or one is by this many robust sds.
	loneOutlierSpreads = 3
	// Beyond this share of the runs, odd values are how the simulator behaves.
	maxOutlierShare = 0.1
	// Odd runs stay if a plane cuts them off, as it would cut off random runs with less than
	// this chance for each. A crash spoils most of a run's values, so such runs need the second.
	thresholdChance, wholeThresholdChance = 0.25, 0.03
	// Fewer runs cannot outvote one.
	minRunsForOutliers = 15
)

// Noisy values.
const (
	// A value is shrunk if its declared error is this many times what is usual
	// for its observable and its run. One such value would spoil every component of the run.
	unusualError = 1.5
	// It moves by at most this many of its own errors. If the prediction is
	// farther off than that, the prediction is at fault.
	maxShift = 2
)

// The decomposition.
const (
	// Up to fewObservables get a process each, since the PCA would mix unrelated
	// ones. Their residuals must be correlated by less than weakCorrelation,
	// because separate processes state no correlation.
	fewObservables  = 6
	weakCorrelation = 0.5
	// An observable's unit is at least this share of its sd. One that is predicted
	// exactly would otherwise push the others below the decomposition's rounding.
	finestScale = 1e-4
	// The candidates for emulation, unless more are asked for. Each slows every prediction.
	maxCandidates = 32
)

// Learned features. They are judged on the leading components, at a sample of the runs, to save time.
const (
	featureComponents = 4
	featureRuns       = 640
	// A warp has a standard normal prior, and moves only for a gain of warpCost in
	// log probability: Akaike's price of a parameter. The second round sees refitted lengths.
	warpCost   = 1
	warpRounds = 2
	// With fewer runs for each input, features are fitted to chance. A warp is one
	// parameter, and a direction is one for each input.
	runsPerInputWarps      = 5
	runsPerInputDirections = 15
	// Directions help only if they are few beside the inputs.
	maxDirections      = 4
	inputsPerDirection = 3
)

// defaultFit returns the settings of a fit outside the textbook preset. The
// prior keeps few runs from choosing extreme lengths, and its median grows with
// √d, as the distances between runs do.
func defaultFit(n, d int) gp.Options {
	length := 0.6 * math.Sqrt(float64(d))
	return gp.Options{
		Lengths: gp.Interval{Low: 0.02, High: 200}, Noise: gp.Interval{Low: 1e-8, High: 10},
		LengthPrior: &gp.LogNormal{Median: length, LogSD: 1.25},
		Start:       &gp.Hyperparameters{Amplitude: 1, Lengths: slices.Repeat([]float64{length / 2}, d), Noise: 0.05, Trend: 0.3},
		Tolerance:   min(0.1, 2e-4*float64(n)), Iterations: 50,
	}
}

// roughFit returns the settings of a fit that only informs other choices.
func roughFit(n, d int) gp.Options {
	o := defaultFit(n, d)
	o.Kernel, o.Linear, o.Tolerance = roughKernel, true, 5*o.Tolerance
	return o
}

// rivalFit returns the settings of a fit in another structure. It stops within about 1 of the best log likelihood.
func rivalFit(n, d int) gp.Options {
	o := defaultFit(n, d)
	o.Tolerance *= 10
	return o
}

// roughKernel lies between the other two radial kernels in smoothness.
var roughKernel = gp.Matern52

// One component's process. Variances are in units of that of its scores.
const (
	// A process beside a linear mean, or scatter beside declared noise, must gain
	// this much in log likelihood. Fitted by chance, either can add a variance far
	// larger than the error of the mean.
	chanceGain = 2
	// A linear mean below this variance is removed, which saves time in each prediction.
	negligibleTrend = 1e-3
	// Without a prior, a fit with more noise than this often has a higher
	// likelihood at short lengths. It is started again there.
	mostlyNoise = 0.5
)

// The choice of components.
const (
	// Candidates are fitted this many at a time, whatever the number of cores.
	roundSize = 4
	// One is kept if leave-one-out explains this share of its signal. A process
	// of noise adds variance and time, and no accuracy.
	leastExplained = 0.15
	// The search stops after this many failures in a row, or when the variance
	// left is negligibleShare of the error so far.
	failuresInARow  = 3
	negligibleShare = 0.06
	// The memory for components that nobody asked for by number.
	chosenFactorBytes = 2000 << 20
)

// Variances.
const (
	// Leave-one-out scales each component's variance. A prior worth this many runs
	// holds the factor near one where declared noise hides it. The factor is at
	// least minInflation, since new points lie farther out than the runs.
	inflationPriorRuns = 4
	minInflation       = 0.5
	// In that estimate a run's weight is 1/(variance + weightFloor), so that no single run decides it.
	weightFloor = 1e-3
	// Priors and bounds keep the effective number of fitted parameters below this share of the runs.
	maxParameterShare = 0.5
	// Leave-one-out keeps every choice that the run helped to make, which flatters
	// an emulator of few runs. So the whole training is repeated without each of
	// several folds. Beyond maxFoldedRuns that is slow, and changes little. Below
	// minFoldedRuns a single run decides the factor, which can then be absurd, so it is at most fewRunsLimit.
	folds                       = 6
	maxFoldedRuns               = 150
	minFoldedRuns, fewRunsLimit = 12, 4
	// Before any run, the curvatures along all parameters together have this share of a
	// component's variance, and so have all their interactions. A cubic has cubicShare of a square's.
	aliasedShare, cubicShare = 0.25, 0.1
	// What the components leave out counts as scatter, and not as declared noise,
	// where it exceeds that noise by this many standard errors.
	scatterSignificance = 3
)

// rivalError bounds the leading components' error under another structure, over that under
// the chosen one. Beyond it the runs have decided, and the other's posterior says nothing.
const rivalError = 2

// The choice of a network for a curve.
const (
	// Fewer points cannot show a feature move. With more parameters a fit is slow, and seldom wins.
	minCurvePoints       = 10
	maxNetworkParameters = 24
	// A network is tried only if fixedShapes principal components, of at most movingRuns
	// runs, leave out movingShare of the curve's variance as structure along x, or unresolvedShare in all,
	fixedShapes     = 3
	movingRuns      = 128
	movingShare     = 2e-3
	unresolvedShare = 0.1
	// and if the PCA's cross-validated error is above this share of the curve's sd.
	goodError = 0.005
	// Of more such curves than this, those with the largest errors are tried. Each slows the likelihood.
	maxNetworks = 6
	// It is chosen if its own error is below this share of the PCA's, since its likelihood is slower.
	networkMargin = 0.7
	// In the scores of such a curve, a point's sd over the runs counts as at least this share of the curve's.
	spreadFloor = 0.1
)

// A network's fit.
const (
	// It sees about wantedSamples values, several times the number of its weights.
	wantedSamples    = 3500
	minSamplesPerRun = 16
	// It goes on in rounds while each lowers the error by leastProgress, down to finestError of the curve's sd.
	iterationsPerRound   = 20
	minRounds, maxRounds = 3, 5
	leastProgress        = 0.1
	finestError          = 1e-3
	// Nodes are added until the variance that interpolation loses is this share of the network's squared error.
	truncationShare = 0.1
	// A likelihood costs the cube of their number. The curves share maxNodes, but each may have minNodeLimit.
	maxNodes, minNodeLimit = 160, 40
	probesPerNode          = 5
)

// A network's variances.
const (
	// The process that measures the distance from the runs has this length times √d, and a noise that keeps it regular.
	distanceLength = 0.6
	distanceNoise  = 1e-6
	// Some error is left at the runs, and some grows away from them, whatever the residuals say.
	minAtRuns, maxAtRuns = 0.05, 0.8
	// Cross-validation trains it this many times more.
	networkFolds = 5
)

// Related simulators.
const (
	// Two runs are at one point if they differ by less than this share of each range, as two tables' rounding may.
	samePoint = 1e-4
	// A relative must lower the cross-validated error to helpfulRatio, which pays for its components,
	// and to exp(−chanceHelp/(n − 1)), since a few runs agree with any function by chance.
	helpfulRatio = 0.95
	chanceHelp   = 1
	// The log of a ratio of errors is reported within this bound, so that an exact fit has a finite one.
	maxLogRatio = 30
	// The two emulators of a difference count equally if the logs of their errors differ by less than likeErrors. Beyond
	// that the worse one's odds fall as this power of the errors' ratio, and with a negligible weight it is left out.
	likeErrors, blendSharpness = math.Ln2 / 2, 6
	negligibleWeight           = 0.03
	// A run's noise is declared as at least this share of the usual variance, since zero stands for unknown.
	pairedNoise = 1e-6
)

// The pooled regression on a relative.
const (
	// More runs than this tell the factors no better, and the ordinary emulator makes more of them.
	maxPooledRuns = 128
	// The kernel and the factors are found in turn, the kernel to a quarter of its prior's sds.
	pooledRounds, pooledHalvings = 2, 2
	// Observables vary together, so any number of them counts as this many.
	independentObservables = 3
	// Under their prior, the kernel's constants flatter the residuals like this many free parameters.
	effectiveConstants = 2
	// The factors' mean has a vague prior about 1. One further factor, this share off the mean, keeps their spread from vanishing.
	factorMeanVariance, factorSpread = 100.0, 0.3
	// The weight, in runs, of the prior for the directions among the observables that no residual has shown.
	unseenRuns = 2
	// The most components that it adds. Each slows the likelihood.
	pooledComponents = 16
	// Floors that keep an exact fit regular: on a share of the variance, on the white part, and on any variance.
	exactShare, leastWhite, leastVariance = 1e-14, 1e-8, 1e-280
)

// pooledPrior returns the normal prior of the logarithms of that regression's kernel constants.
func pooledPrior(d int) (centre, sd []float64) {
	centre = append([]float64{linearPart: 0, relativePart: 0, whitePart: -3, commonLength: 0}, make([]float64, d)...)
	return centre, append([]float64{linearPart: 2, relativePart: 2, whitePart: 4, commonLength: 0.7}, slices.Repeat([]float64{1}, d)...)
}
