package gp

import (
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

// The fit works on the logarithms of the hyperparameters, in this order.
const (
	amplitudeIndex = iota
	noiseIndex
	trendIndex
	lengthIndex
)

// likelihoodBlock is one block of runs in a fit, at one precision. It is solved again at each step, without allocating.
type likelihoodBlock[T simd.Float] struct {
	system[T]
	work      workspace[T]
	responses [][]T     // panels with a column Cᵢw per hyperparameter i
	traces    []float64 // tr(C⁻¹Cᵢ)
}

func newLikelihoodBlock[T simd.Float](f form[T], data Data, factor *linalg.Cholesky[T]) *likelihoodBlock[T] {
	s := newSystem(f, data, factor, true)
	count := lengthIndex + s.scaled.inputs
	return &likelihoodBlock[T]{system: s, responses: linalg.NewPanels[T](linalg.Padded(count)/lanes, len(s.weights)), traces: make([]float64, count)}
}

// score adds to gradient the derivatives of −LogLikelihood, and to the square
// matrix information the average of its observed and expected Hessians
// (Gilmour, Thompson and Cullis 1995). With Cᵢ = ∂K/∂θᵢ / Amplitude and w the weights,
//
//	gradientᵢ = ½ tr(C⁻¹Cᵢ) − ½ wᵀCᵢw / Amplitude,
//	informationᵢⱼ = ½ (Cᵢw)ᵀ C⁻¹ (Cⱼw) / Amplitude.
//
// The information costs only O(n²d) beside the gradient's O(n³), and lets the fit take Newton steps.
func (t *likelihoodBlock[T]) score(gradient, information []float64) {
	clear(t.traces)
	for first := 0; first < len(t.residual); first += lanes {
		t.differentiatePanel(first)
	}
	t.differentiateVariances()

	count, amplitude := len(t.traces), t.hyper.Amplitude
	sums := t.work.value[:lanes]
	for p, panel := range t.responses {
		simd.Product(simd.Set, sums, simd.Strided[T]{Data: t.weights, ColStride: 1}, panel)
		for i := p * lanes; i < min(count, (p+1)*lanes); i++ {
			gradient[i] += (t.traces[i] - float64(sums[i%lanes])/amplitude) / 2
		}
	}
	t.factor.Forward(0, t.responses...)
	block := t.work.value[:simd.Block]
	for p, left := range t.responses {
		for q, right := range t.responses {
			simd.Product(simd.Set, block, simd.Transposed(left), right)
			for i := p * lanes; i < min(count, (p+1)*lanes); i++ {
				row := information[i*count:][q*lanes : min(count, (q+1)*lanes)]
				linalg.AddScaled(row, 0.5/amplitude, block[i%lanes*lanes:][:len(row)])
			}
		}
	}
}

func (t *likelihoodBlock[T]) setResponse(run, parameter int, value T) {
	t.responses[parameter/lanes][run*lanes+parameter%lanes] = value
}

// differentiatePanel handles the 16 columns of C from first, so that C⁻¹ is never stored.
func (t *likelihoodBlock[T]) differentiatePanel(first int) {
	w, form := &t.work, t.form
	count := w.setPoints(t.data.X, first)
	slope := form.Correlate(&w.pairs, w.value, w.slope)

	simd.ScaleRows(w.weighted, slope, t.weights)
	form.ByLength(w.sums, &w.pairs, w.weighted)
	for a := range w.inputs {
		for j := range count {
			t.setResponse(first+j, lengthIndex+a, w.sums[a*lanes+j])
		}
	}

	t.factor.Inverse(first, w.weighted)
	inverse := w.weighted[first*lanes:]
	for j := range count {
		precision := float64(inverse[j*lanes+j])
		t.traces[noiseIndex] += precision * t.hyper.Noise / t.hyper.Amplitude
		t.traces[amplitudeIndex] -= precision * t.diagonal(first+j)
	}
	// By symmetry the blocks below the diagonal count twice.
	for i := range inverse[:simd.Block] {
		inverse[i] *= 0.5
	}
	simd.Multiply(inverse, inverse, slope[first*lanes:])
	below := w.pairs
	below.runs = below.runs[first*below.stride:]
	form.ByLength(w.sums, &below, inverse)
	for a := range w.inputs {
		for _, sum := range w.sums[a*lanes:][:count] {
			t.traces[lengthIndex+a] += 2 * float64(sum)
		}
	}
}

// differentiateVariances handles the three variances. The amplitude's term is
// what is left of C without its diagonal noise and its trend.
func (t *likelihoodBlock[T]) differentiateVariances() {
	w, width := &t.work, len(t.slopes)
	for first := 0; t.hyper.Trend > 0 && first < width; first += lanes {
		linalg.Pack(w.value, simd.Strided[T]{Data: t.linear[first:], RowStride: width, ColStride: 1}, min(lanes, width-first))
		t.factor.Forward(0, w.value)
		t.traces[trendIndex] += t.trend() * float64(linalg.Dot(w.value, w.value))
	}
	t.traces[amplitudeIndex] += float64(len(t.residual)) - t.traces[trendIndex]
	for i, residual := range t.residual {
		weight, line := float64(t.weights[i]), 0.0
		for a, x := range t.linearRow(i) {
			line += float64(x) * t.slopes[a]
		}
		t.setResponse(i, amplitudeIndex, T(residual-t.diagonal(i)*weight-line))
		t.setResponse(i, noiseIndex, T(t.hyper.Noise/t.hyper.Amplitude*weight))
		t.setResponse(i, trendIndex, T(line))
	}
}
