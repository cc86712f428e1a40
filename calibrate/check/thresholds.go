package check

// Every threshold of the verdict. The sampler's targets for the ESS and R-hat are
// not here, because they are the user's settings and decide when it stops.
const (
	// Significance.

	// falseAlarm is the chance that one check warns of a sound analysis. A run makes
	// about ten checks, so 1% of sound runs warn. Groups and observables share it.
	falseAlarm = 1e-3
	// beyondDoubt is the chance, about 5 sd, that a check needs in order to fail.
	beyondDoubt = 1e-7

	// The fit to the data.

	// grossChi2 is the χ² per degree of freedom from which a misfit fails. With many
	// data even a slight misfit is beyond doubt, but here the errors are off by over 2×.
	grossChi2 = 5
	// grossPull is a pull that heavy tails cannot explain, as a wrong unit or name can.
	grossPull = 10
	// leastOverfitDOF keeps a fit with few degrees of freedom, whose χ² is often
	// near zero, from being called too good.
	leastOverfitDOF = 10
	// missedPull is the pull beyond which the posterior has not reached a value.
	missedPull = 3
	// slightExtrapolation is the share of the runs' range by which a value that the
	// posterior reaches may lie outside them, since runs never fill the box's corners.
	// Whether runs are near that posterior is the question of [Support].
	slightExtrapolation = 0.5
	// tangentLimit bounds the error of a linearised transform, in sds of the likelihood.
	// Under a logarithm that much shifts the posterior's mean by about half an sd.
	tangentLimit = 0.3

	// notableScatter is the ratio of a single run's variance to a measurement's at which leaving it out
	// makes an interval 5% too narrow. It is low, since scatter that is correlated does not average away.
	notableScatter = 0.1

	// The edges of the prior.

	// edgeZone is the share of the range, and of the prior, next to an edge. A posterior
	// with its median there has been moved by the data, since a flat one has it at 0.5.
	edgeZone = 0.1
	// cutOff bounds the distance of the 10% quantile from the edge over that of the
	// median. The ratio is 0.15 for an exponential, 0.19 for a normal that peaks at
	// the edge, and 0.29 for one that peaks 1 sd inside.
	cutOff = 0.22

	// An earlier posterior as the prior.

	// notableCut is the share of it whose loss narrows a normal distribution by 3%.
	notableCut = 0.01
	// notableRepeatedShare is the emulator's share of the variance at which taking its error
	// for independent in two equal analyses narrows the posterior by 5%.
	notableRepeatedShare = 0.1
	// coincidenceChance is the chance below which equal measurements are taken for copies. It is
	// loose, because a copy does harm in silence and a refusal has a way round.
	coincidenceChance = 0.05

	// The emulator.

	// The emulator's error widens an interval by these factors. At the first it makes up three
	// quarters of the variance. Beyond the second it mostly misses a feature, such as a jump.
	// A smooth simulator with few runs and precise data seldom gets there.
	notableWidening, dominantWidening = 2, 6
	// A spread of so many posterior sds, beyond what the emulator's variance accounts for, makes
	// an interval 14% and 22% too narrow. The measure's own noise reaches about 0.5.
	notableExcess, largeExcess = 0.6, 0.8
	// unsupportedShare of a posterior is one tail of a 90% interval, and so can decide its end.
	unsupportedShare = 0.05
	// From thresholdShare of the variance, the error that a jump causes shapes the posterior.
	thresholdShare = 0.05
	// manyFailed and tooManyFailed are shares of the runs. So many failures without a place
	// of their own may depend on the outputs, and then the runs that remain are biased.
	manyFailed, tooManyFailed = 0.1, 0.25
	// poorNRMSE is the error at which half of the outputs' variance is unexplained.
	poorNRMSE = 0.7
	// poorNMedAE is half the median error that normal errors of that size have. Below
	// it, a few test runs make up the NRMSE.
	poorNMedAE = poorNRMSE / 3
	// poorCoverage is the share of truths inside 90% intervals, the emulator's or a
	// closure test's, at which the intervals are 22% too narrow.
	poorCoverage = 0.8
	// coverageFalseAlarm is looser than falseAlarm because the test counts a run with
	// all its observables as one trial, which overstates the chance.
	coverageFalseAlarm = 1e-2
	// Poor coverage matters by the factor by which it understates the total variance.
	// These make the posterior 10% too narrow, and half as wide as it should be.
	understated, grosslyUnderstated = 1.2, 4

	// Runs at the posterior. An error counts only if it is both unforeseen, in the
	// emulator's sds, and large enough to move the posterior, in the measurements' sds.

	// Such errors add a tenth to the data's variance.
	unforeseenPull, notableError = 2, 0.3
	// Such errors exceed the data's own.
	grosslyUnforeseenPull, dominantError = 4, 1

	// Further analyses. Each is run once and on purpose, so it may raise more false alarms.

	// closureFalseAlarm covers the ranks of all parameters in all suites.
	closureFalseAlarm = 0.005
	// fewTrials is the number of trials that measures a 90% coverage only to ±7%.
	fewTrials = 20
	// unevenChance is the chance below which held-out points are not taken for uniform.
	unevenChance = falseAlarm
	// tensionFalseAlarm covers all the groups.
	tensionFalseAlarm = 0.002
	// intervalFalseAlarm covers the coverages of all of a best fit's intervals.
	intervalFalseAlarm = 0.01
	// narrowBootstrap is a ratio of widths, bootstrap over profile, that noise does not reach.
	narrowBootstrap = 0.5

	// The steps of the Jeffreys scale, in ln B: odds of about 3, 12 and 150 to 1.
	weakEvidence, strongEvidence, decisiveEvidence = 1, 2.5, 5
	// evidenceMargin is the number of its sds that ln B gives up before it is read on that
	// scale. One comparison in twenty of a model with itself goes beyond it.
	evidenceMargin = 2
)
