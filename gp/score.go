package gp

import (
	"gonum.org/v1/gonum/floats"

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

// likelihoodBlock is one block of runs in a fit. It is conditioned again at each step, without allocating.
type likelihoodBlock struct {
	*GP
	work      workspace[float64]
	responses [][]float64 // panels with a column Cᵢw per hyperparameter i
	traces    []float64   // tr(C⁻¹Cᵢ)
}

func newLikelihoodBlock(kernel Kernel, data Data) *likelihoodBlock {
	g := allocate(kernel, data, linalg.NewCholesky(len(data.Y)), true)
	count := lengthIndex + g.scaled.inputs
	return &likelihoodBlock{GP: g, responses: linalg.NewPanels(linalg.Padded(count)/lanes, len(g.weights)), traces: make([]float64, count)}
}

// score adds to gradient the derivatives of −LogLikelihood, and to the square
// matrix information the average of its observed and expected Hessians
// (Gilmour, Thompson and Cullis 1995). With Cᵢ = ∂K/∂θᵢ / Amplitude and w the weights,
//
//	gradientᵢ = ½ tr(C⁻¹Cᵢ) − ½ wᵀCᵢw / Amplitude,
//	informationᵢⱼ = ½ (Cᵢw)ᵀ C⁻¹ (Cⱼw) / Amplitude.
//
// The information costs only O(n²d) beside the gradient's O(n³), and lets the fit take Newton steps.
func (t *likelihoodBlock) score(gradient, information []float64) {
	clear(t.traces)
	for first := 0; first < len(t.residual); first += lanes {
		t.differentiatePanel(first)
	}
	t.differentiateVariances()

	count, amplitude := len(t.traces), t.hyper.Amplitude
	sums := t.work.value[:lanes]
	for p, panel := range t.responses {
		simd.Product(simd.Set, sums, simd.Strided[float64]{Data: t.weights, ColStride: 1}, panel)
		for i := p * lanes; i < min(count, (p+1)*lanes); i++ {
			gradient[i] += (t.traces[i] - sums[i%lanes]/amplitude) / 2
		}
	}
	t.factor.Forward(0, t.responses...)
	block := t.work.value[:simd.Block]
	for p, left := range t.responses {
		for q, right := range t.responses {
			simd.Product(simd.Set, block, simd.Transposed(left), right)
			for i := p * lanes; i < min(count, (p+1)*lanes); i++ {
				row := information[i*count:][q*lanes : min(count, (q+1)*lanes)]
				floats.AddScaled(row, 0.5/amplitude, block[i%lanes*lanes:][:len(row)])
			}
		}
	}
}

func (t *likelihoodBlock) setResponse(run, parameter int, value float64) {
	t.responses[parameter/lanes][run*lanes+parameter%lanes] = value
}

// differentiatePanel handles the 16 columns of C from first, so that C⁻¹ is never stored.
func (t *likelihoodBlock) differentiatePanel(first int) {
	w, form := &t.work, t.kernel.double()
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
		t.traces[noiseIndex] += inverse[j*lanes+j] * t.hyper.Noise / t.hyper.Amplitude
		t.traces[amplitudeIndex] -= inverse[j*lanes+j] * t.diagonal(first+j)
	}
	// By symmetry the blocks below the diagonal count twice.
	floats.Scale(0.5, inverse[:simd.Block])
	simd.Multiply(inverse, inverse, slope[first*lanes:])
	below := w.pairs
	below.runs = below.runs[first*below.stride:]
	form.ByLength(w.sums, &below, inverse)
	for a := range w.inputs {
		t.traces[lengthIndex+a] += 2 * floats.Sum(w.sums[a*lanes:][:count])
	}
}

// differentiateVariances handles the three variances. The amplitude's term is
// what is left of C without its diagonal noise and its trend.
func (t *likelihoodBlock) differentiateVariances() {
	w, width := &t.work, len(t.slopes)
	for first := 0; t.hyper.Trend > 0 && first < width; first += lanes {
		linalg.Pack(w.value, simd.Strided[float64]{Data: t.linear[first:], RowStride: width, ColStride: 1}, min(lanes, width-first))
		t.factor.Forward(0, w.value)
		t.traces[trendIndex] += t.trend() * floats.Dot(w.value, w.value)
	}
	t.traces[amplitudeIndex] += float64(len(t.residual)) - t.traces[trendIndex]
	for i, residual := range t.residual {
		line := floats.Dot(t.linearRow(i), t.slopes)
		t.setResponse(i, amplitudeIndex, residual-t.diagonal(i)*t.weights[i]-line)
		t.setResponse(i, noiseIndex, t.hyper.Noise/t.hyper.Amplitude*t.weights[i])
		t.setResponse(i, trendIndex, line)
	}
}
