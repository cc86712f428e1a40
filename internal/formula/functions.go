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

var functionsOfOne = map[string]unary{
	"exp":   {math.Exp, math.Exp},
	"log":   {math.Log, func(a float64) float64 { return 1 / a }},
	"log10": {math.Log10, func(a float64) float64 { return math.Log10E / a }},
	"sqrt":  {math.Sqrt, func(a float64) float64 { return 0.5 / math.Sqrt(a) }},
	"abs":   {math.Abs, func(a float64) float64 { return math.Copysign(1, a) }},
	"sin":   {math.Sin, math.Cos},
	"cos":   {math.Cos, func(a float64) float64 { return -math.Sin(a) }},
	"tan":   {math.Tan, func(a float64) float64 { return 1 + square(math.Tan(a)) }},
	"asin":  {math.Asin, func(a float64) float64 { return 1 / math.Sqrt(1-a*a) }},
	"acos":  {math.Acos, func(a float64) float64 { return -1 / math.Sqrt(1-a*a) }},
	"atan":  {math.Atan, func(a float64) float64 { return 1 / (1 + a*a) }},
	"sinh":  {math.Sinh, math.Cosh},
	"cosh":  {math.Cosh, math.Sinh},
	"tanh":  {math.Tanh, func(a float64) float64 { return 1 - square(math.Tanh(a)) }},
	"erf":   {math.Erf, func(a float64) float64 { return 2 / math.SqrtPi * math.Exp(-a*a) }},
}

var functionsOfTwo = map[string]binary{
	"min":   {math.Min, func(a, b float64) (float64, float64) { return indicator(a <= b), indicator(a > b) }},
	"max":   {math.Max, func(a, b float64) (float64, float64) { return indicator(a >= b), indicator(a < b) }},
	"atan2": {math.Atan2, func(a, b float64) (float64, float64) { return b / (a*a + b*b), -a / (a*a + b*b) }},
	"pow":   power,
}

var power = binary{math.Pow, func(a, b float64) (da, db float64) {
	if b != 0 {
		da = b * math.Pow(a, b-1)
	}
	if a != 0 {
		db = math.Pow(a, b) * math.Log(a)
	}
	return da, db
}}

var negation = unary{func(a float64) float64 { return indicator(a == 0) }, func(float64) float64 { return 0 }}

var prefixOperators = map[string]unary{
	"+":   {func(a float64) float64 { return a }, func(float64) float64 { return 1 }},
	"-":   {func(a float64) float64 { return -a }, func(float64) float64 { return -1 }},
	"!":   negation,
	"not": negation,
}

var arithmetic = map[string]binary{
	"+":  {func(a, b float64) float64 { return a + b }, func(_, _ float64) (float64, float64) { return 1, 1 }},
	"-":  {func(a, b float64) float64 { return a - b }, func(_, _ float64) (float64, float64) { return 1, -1 }},
	"*":  {func(a, b float64) float64 { return a * b }, func(a, b float64) (float64, float64) { return b, a }},
	"/":  {func(a, b float64) float64 { return a / b }, func(a, b float64) (float64, float64) { return 1 / b, -a / b / b }},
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
func step(test func(a, b float64) bool) binary {
	return binary{
		value:  func(a, b float64) float64 { return indicator(test(a, b)) },
		slopes: func(_, _ float64) (float64, float64) { return 0, 0 },
	}
}
