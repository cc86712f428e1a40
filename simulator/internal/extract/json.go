package extract

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/emucal/emucal/internal/table"
)

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?(?:NaN|nan|Infinity|inf)`)

// DecodeJSON is json.Unmarshal for text from Python, which writes NaN and
// Infinity bare. They arrive as strings, which [Number] reads.
func DecodeJSON(text []byte, value any) error {
	if !json.Valid(text) {
		text = stringOrNonFinite.ReplaceAllFunc(text, func(token []byte) []byte {
			if token[0] == '"' {
				return token
			}
			return strconv.AppendQuote(nil, string(token))
		})
	}
	return json.Unmarshal(text, value)
}

// Number returns the number that a decoded JSON value stands for; null is NaN.
func Number(value any) (float64, bool) {
	switch v := value.(type) {
	case nil:
		return math.NaN(), true
	case float64:
		return v, true
	case string:
		number, err := table.ParseNumber(v)
		return number, err == nil
	}
	return 0, false
}

// maxDepth bounds the nesting of JSON, since each level lengthens the names.
const maxDepth = 32

// JSON reads every number in a document. The member b of a is named a.b, the
// items of a list a_0, a_1, …, and {"value": 1, "error": 0.1} is one value.
func JSON(text string) ([]Value, error) {
	var document any
	if err := DecodeJSON([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("the JSON cannot be read: %w", err)
	}
	return flatten(nil, "", document, 0)
}

func flatten(values []Value, name string, node any, depth int) (_ []Value, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the JSON is nested deeper than the limit of %d", maxDepth)
	}
	child := func(separator, part string) string {
		if name == "" {
			return part
		}
		return name + separator + part
	}
	switch node := node.(type) {
	case []any:
		for i := 0; i < len(node) && err == nil; i++ {
			values, err = flatten(values, child("_", strconv.Itoa(i)), node[i], depth+1)
		}
	case map[string]any:
		if v, ok := valueWithError(name, node); ok {
			return append(values, v), nil
		}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if values, err = flatten(values, child(".", key), node[key], depth+1); err != nil {
				break
			}
		}
	default:
		if number, ok := Number(node); ok {
			values = append(values, Value{name, number, math.NaN()})
		}
	}
	return values, err
}

func valueWithError(name string, object map[string]any) (Value, bool) {
	member, present := object["value"]
	value, isValue := Number(member)
	sd, isError := Number(object["error"])
	return Value{name, value, sd}, name != "" && present && isValue && isError
}
