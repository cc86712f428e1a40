package sampler

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A haul is one population's weighted points.
type haul struct {
	Points     []*point
	LogWeights []float64
}

func (h *haul) add(p *point, logWeight float64) {
	h.Points, h.LogWeights = append(h.Points, p), append(h.LogWeights, logWeight)
}

func pool(hauls []haul) (all haul) {
	for _, h := range hauls {
		all.Points, all.LogWeights = append(all.Points, h.Points...), append(all.LogWeights, h.LogWeights...)
	}
	return all
}

// worth returns the Kish effective size of the haul.
func (h haul) worth() float64 {
	if len(h.Points) == 0 {
		return 0
	}
	return kish(relative(h.LogWeights))
}

// equalise turns the hauls into chains of equally weighted draws, and judges
// them. The points are shuffled and then resampled in order, so copies lie side
// by side and the usual diagnostics count them as autocorrelation.
func (r *run) equalise(hauls []haul) *Result {
	const drawsPerWorth = 2
	worth := 0.0
	for _, h := range hauls {
		worth += h.worth()
	}
	length := max(int(min(drawsPerWorth*worth, float64(drawsPerSample*r.ESS+spareDraws)))/len(hauls), firstSteps)
	chains := make([]trace, len(hauls))
	r.each(func(i int, w *worker) {
		points, weights := slices.Clone(hauls[i].Points), relative(hauls[i].LogWeights)
		w.rand.Shuffle(len(points), func(a, b int) {
			points[a], points[b], weights[a], weights[b] = points[b], points[a], weights[b], weights[a]
		})
		chains[i].add(resample(points, weights, length, w.rand))
	})
	return r.judge(collect(chains, 1))
}

// A fishery gathers independent weighted draws until they are worth the asked ESS.
type fishery struct {
	Hauls []haul
	// Casts counts each population's draws, kept or not, and Check is the count
	// at which to judge next.
	Casts, Check int
	// LogFloor is the weight below which a draw is kept only by chance, with its
	// weight raised to match (Liu et al. 1998). That bounds the memory.
	LogFloor float64
}

// castSize is how many points a population draws in a round.
const castSize = 32 * lanes

// maxParetoK is the tail index above which importance sampling is unreliable (Vehtari et al. 2024).
const maxParetoK = 0.7

// extend draws one round. The function cast evaluates the points that it is
// given and stores their log weights. A result is returned when the run is over.
func (f *fishery) extend(r *run, cast func(w *worker, points []*point, logWeights []float64)) (*Result, error) {
	const floorBelowMean = 2 // in logarithm
	if f.Hauls == nil {
		f.Hauls, f.LogFloor, f.Check = make([]haul, r.Populations), impossible, r.ESS/r.Populations
	}
	r.each(func(i int, w *worker) {
		points, logWeights := w.spare(0, castSize), make([]float64, castSize)
		cast(w, points, logWeights)
		for n, logWeight := range logWeights {
			if w.accept(logWeight - f.LogFloor) {
				f.Hauls[i].add(points[n].clone(), max(logWeight, f.LogFloor))
			}
		}
	})
	if f.Casts += castSize; f.Casts < f.Check && !r.spent() {
		return nil, nil
	}
	if slices.ContainsFunc(f.Hauls, func(h haul) bool { return len(h.Points) == 0 }) {
		if f.Check *= 2; r.spent() {
			return nil, r.hopeless("a population found no point of the posterior in %d evaluations", r.cost())
		}
		return nil, nil
	}
	result, all := r.equalise(f.Hauls), pool(f.Hauls)
	casts, worth := float64(f.Casts*r.Populations), all.worth()
	result.Evidence = &Evidence{floats.LogSumExp(all.LogWeights) - math.Log(casts), math.Sqrt(max(1/worth-1/casts, 0))}
	f.LogFloor, f.Check = max(f.LogFloor, result.Evidence.Value-floorBelowMean), int(float64(f.Casts)*r.growth())
	k := paretoK(all.LogWeights)
	if result.ParetoK = &k; k > maxParetoK && worth < casts/evenWeights {
		result.Converged = false
		result.Stop = fmt.Sprintf("the importance weights have a Pareto k̂ of %.2f, above %g: the proposal misses part of the posterior; use method: auto", k, maxParetoK)
	}
	// A tail that is still heavy after this many draws will not get better.
	patient := casts < 1000*float64(r.ESS) || k <= maxParetoK
	if !result.Converged && !r.spent() && patient {
		return nil, nil
	}
	return result, nil
}

// evenWeights is the ratio of draws to their worth below which no few of them
// dominate, whatever shape the largest weights have.
const evenWeights = 2

// ErrHopeless ends a run whose method turns out not to suit the posterior. It is
// no fault in the input, which [Options.Check] finds before anything is spent.
var ErrHopeless = errors.New("hopeless here")

func (r *run) hopeless(format string, args ...any) error {
	return fmt.Errorf("%s is %w: %s\n  Use sampler.method: auto, or raise sampler.budget", r.Method, ErrHopeless, fmt.Sprintf(format, args...))
}

// paretoK fits a generalised Pareto distribution to the largest weights, by the
// method of Zhang and Stephens (2009), and returns its shape as ArviZ does.
func paretoK(logWeights []float64) float64 {
	const leastTail, priorWeight, priorShape, bounded = 5, 10, 0.5, -1
	weights := relative(logWeights)
	slices.Sort(weights)
	size := float64(len(weights))
	n := int(math.Ceil(min(size/5, 3*math.Sqrt(size))))
	if n < leastTail {
		return 1 // too few draws have any weight
	}
	tail := weights[len(weights)-n:]
	floats.AddConst(-weights[len(weights)-n-1], tail)
	quartile := tail[int(float64(n)/4+0.5)-1]
	if quartile <= 1e-9*tail[n-1] || tail[n-1] < 1e-6 {
		if tail[n-1] < 0.5 {
			return bounded // the largest weights are tied
		}
		return 1
	}
	shapeAt := func(b float64) (k float64) {
		for _, x := range tail {
			k += math.Log1p(-b*x) / float64(n)
		}
		return k
	}
	grid := make([]float64, 30+int(math.Sqrt(float64(n))))
	logLikelihood := make([]float64, len(grid))
	for i := range grid {
		grid[i] = 1/tail[n-1] + (1-math.Sqrt(float64(len(grid))/(float64(i)+0.5)))/(3*quartile)
		k := shapeAt(grid[i])
		logLikelihood[i] = orImpossible(float64(n) * (math.Log(-grid[i]/k) - k - 1))
	}
	belief := relative(logLikelihood)
	k := shapeAt(floats.Dot(grid, belief) / floats.Sum(belief))
	return (float64(n)*k + priorWeight*priorShape) / (float64(n) + priorWeight)
}
