package simd

// kernels is one level's implementation at one precision.
type kernels[T Float] struct {
	product           [3]func(c, a []T, rowStride, colStride int, b []T) // by Mode
	multiply          func(dst, a, b []T)
	scaleRows         func(dst, a, weights []T)
	addScaledColumns  func(dst, a, weights []T)
	exp               func(x []T)
	tanh              func(x []T)
	matern            func(value, slope, shape []T)
	cubic             func(value, runs []T, stride int, points []T)
	cubicSlopes       func(byPoint, byLength, weighted, runs []T, stride int, points []T)
	forward, backward func(x, u []T)
}

// level is one instruction set.
type level struct {
	name      string
	supported bool
	double    kernels[float64]
	single    kernels[float32]
}

var current = bestLevel()

func bestLevel() *level {
	for _, l := range vectorLevels {
		if l.supported {
			return l
		}
	}
	return plain
}

// Level names the instruction set in use: "avx512", "avx2", "neon" or "go".
func Level() string { return current.name }

func active[T Float]() *kernels[T] {
	if k, ok := any(&current.double).(*kernels[T]); ok {
		return k
	}
	return any(&current.single).(*kernels[T])
}
