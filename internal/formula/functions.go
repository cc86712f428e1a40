package formula

import (
	"maps"
	"math"
	"slices"
)

// Functions lists the functions that a formula may call.
func Functions() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(functionsOfOne)), maps.Keys(functionsOfTwo))
	slices.Sort(names)
	return names
}

var constants = map[string]float64{"pi": math.Pi, "e": math.E}

var functionsOfOne = map[string]*operation{
	"exp":   unary(math.Exp, math.Exp),
	"log":   unary(math.Log, func(a float64) float64 { return 1 / a }),
	"log10": unary(math.Log10, func(a float64) float64 { return math.Log10E / a }),
	"sqrt":  unary(math.Sqrt, func(a float64) float64 { return 0.5 / math.Sqrt(a) }),
	"abs":   unary(math.Abs, func(a float64) float64 { return math.Copysign(1, a) }),
	"sin":   unary(math.Sin, math.Cos),
	"cos":   unary(math.Cos, func(a float64) float64 { return -math.Sin(a) }),
	"tan":   unary(math.Tan, func(a float64) float64 { return 1 + square(math.Tan(a)) }),
	"asin":  unary(math.Asin, func(a float64) float64 { return 1 / math.Sqrt(1-a*a) }),
	"acos":  unary(math.Acos, func(a float64) float64 { return -1 / math.Sqrt(1-a*a) }),
	"atan":  unary(math.Atan, func(a float64) float64 { return 1 / (1 + a*a) }),
	"sinh":  unary(math.Sinh, math.Cosh),
	"cosh":  unary(math.Cosh, math.Sinh),
	"tanh":  unary(math.Tanh, func(a float64) float64 { return 1 - square(math.Tanh(a)) }),
	"erf":   unary(math.Erf, func(a float64) float64 { return 2 / math.SqrtPi * math.Exp(-a*a) }),
}

var functionsOfTwo = map[string]*operation{
	"min":   binary(math.Min, func(a, b float64) (float64, float64) { return indicator(a <= b), indicator(a > b) }),
	"max":   binary(math.Max, func(a, b float64) (float64, float64) { return indicator(a >= b), indicator(a < b) }),
	"atan2": binary(math.Atan2, func(a, b float64) (float64, float64) { return b / (a*a + b*b), -a / (a*a + b*b) }),
	"pow":   power,
}

var power = binary(math.Pow, func(a, b float64) (da, db float64) {
	if b != 0 {
		da = b * math.Pow(a, b-1)
	}
	if a != 0 {
		db = math.Pow(a, b) * math.Log(a)
	}
	return da, db
})

var squared = unary(square, func(a float64) float64 { return 2 * a })

var negation = unary(func(a float64) float64 { return indicator(a == 0) }, nil)

var prefixOperators = map[string]*operation{
	"+":   unary(func(a float64) float64 { return a }, func(float64) float64 { return 1 }),
	"-":   unary(func(a float64) float64 { return -a }, func(float64) float64 { return -1 }),
	"!":   negation,
	"not": negation,
}

var arithmetic = map[string]*operation{
	"+":  plus,
	"-":  minus,
	"*":  times,
	"/":  binary(func(a, b float64) float64 { return a / b }, func(a, b float64) (float64, float64) { return 1 / b, -a / b / b }),
	"**": power,
	"^":  power,
}

var conditions = map[string]func(a, b float64) bool{
	"<":   func(a, b float64) bool { return a < b },
	"<=":  func(a, b float64) bool { return a <= b },
	">":   func(a, b float64) bool { return a > b },
	">=":  func(a, b float64) bool { return a >= b },
	"==":  func(a, b float64) bool { return a == b },
	"!=":  func(a, b float64) bool { return a != b },
	"&&":  both,
	"and": both,
	"||":  either,
	"or":  either,
}

func both(a, b float64) bool   { return holds(a) && holds(b) }
func either(a, b float64) bool { return holds(a) || holds(b) }
func square(a float64) float64 { return a * a }

// step is the function that is 1 where test holds and 0 elsewhere.
func step(test func(a, b float64) bool) *operation {
	return binary(func(a, b float64) float64 { return indicator(test(a, b)) }, nil)
}
