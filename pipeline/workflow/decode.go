package workflow

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/yamltree"
)

// The YAML library parses the file, but settings are filled in here: its own
// decoder rounds 2.5 to a whole number, turns a program's argument 0.10 into
// 0.1, and names Go types instead of keys in its messages.

// severalForms is a setting that tries to decode itself as each of its forms.
type severalForms interface {
	UnmarshalYAML(unmarshal func(any) error) error
}

// node is a value of the file that is being decoded.
type node struct {
	*yamltree.Node
	tried []string // the forms that it turned out not to have
}

// child returns the value of a key, or nil if there is no such key.
func (n *node) child(key string) *node {
	if value := n.Child(key); value.Line > 0 {
		return &node{Node: value}
	}
	return nil
}

func (n *node) items() []*node {
	return lists.Map(n.Items, func(item *yamltree.Node) *node { return &node{Node: item} })
}

// decode stores n in the setting dst, whose path from the top of the file is key.
func decode(n *node, dst reflect.Value, key string) error {
	if n.Kind == yamltree.Null {
		if dst.Kind() == reflect.Pointer && dst.Type().Elem().Kind() == reflect.Struct {
			dst.Set(reflect.New(dst.Type().Elem())) // a bare `slurm:` is `slurm: {}`
		}
		return nil
	}
	if dst.Kind() == reflect.Pointer {
		dst.Set(reflect.New(dst.Type().Elem()))
		return decode(n, dst.Elem(), key)
	}
	if custom, ok := dst.Addr().Interface().(severalForms); ok {
		return n.locate(key, custom.UnmarshalYAML(func(form any) error { return decode(n, reflect.ValueOf(form).Elem(), key) }))
	}
	switch dst.Kind() {
	case reflect.Interface:
		dst.Set(reflect.ValueOf(n.untyped()))
		return nil
	case reflect.Struct:
		return decodeStruct(n, dst, key)
	case reflect.Map:
		return decodeMap(n, dst, key)
	case reflect.Slice, reflect.Array:
		return decodeList(n, dst, key)
	}
	return decodeScalar(n, dst, key)
}

func join(key, name string) string { return strings.TrimPrefix(key+"."+name, ".") }

func (n *node) mistake(key, format string, args ...any) *fault.Input {
	return &fault.Input{Line: n.Line, Key: key, Cause: fmt.Sprintf(format, args...)}
}

// expected reports a value of the wrong shape, naming every form tried so far.
func (n *node) expected(key, what string) *fault.Input {
	if !slices.Contains(n.tried, what) {
		n.tried = append(n.tried, what)
	}
	return n.mistake(key, "expected %s, found %s", strings.Join(n.tried, ", or "), n.Describe())
}

// locate gives an error from a setting's own decoder the place that it lacks.
func (n *node) locate(key string, err error) error {
	if err == nil {
		return nil
	}
	if in, ok := errors.AsType[*fault.Input](err); ok {
		if in.Line == 0 {
			in.Line, in.Key = n.Line, key
		}
		return in
	}
	return n.mistake(key, "%v", err)
}

// fieldsOf lists a struct's keys in order, and the field that each fills.
func fieldsOf(dst reflect.Value) (keys []string, fields []reflect.Value) {
	for field, value := range dst.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case strings.Contains(options, "inline"):
			innerKeys, innerFields := fieldsOf(value)
			keys, fields = append(keys, innerKeys...), append(fields, innerFields...)
		case name != "" && name != "-":
			keys, fields = append(keys, name), append(fields, value)
		}
	}
	return keys, fields
}

func decodeStruct(n *node, dst reflect.Value, key string) error {
	keys, fields := fieldsOf(dst)
	if n.Kind != yamltree.Mapping {
		return n.expected(key, "keys and values").WithFix("The keys here are %s.", strings.Join(keys, ", "))
	}
	for _, item := range n.items() {
		i := slices.Index(keys, item.Key)
		if i < 0 {
			return item.mistake(key, "unknown key %q", item.Key).
				WithFix("Did you mean %q? The keys here are %s.", fault.Nearest(item.Key, keys), strings.Join(keys, ", "))
		}
		if err := decode(item, fields[i], join(key, item.Key)); err != nil {
			return err
		}
	}
	return nil
}

func decodeMap(n *node, dst reflect.Value, key string) error {
	if n.Kind != yamltree.Mapping {
		return n.expected(key, "keys and values")
	}
	dst.Set(reflect.MakeMap(dst.Type()))
	for _, item := range n.items() {
		value := reflect.New(dst.Type().Elem()).Elem()
		if item.Kind == yamltree.Null && value.Kind() != reflect.Interface {
			return item.mistake(join(key, item.Key), "has no value")
		}
		if err := decode(item, value, join(key, item.Key)); err != nil {
			return err
		}
		dst.SetMapIndex(reflect.ValueOf(item.Key).Convert(dst.Type().Key()), value)
	}
	return nil
}

func decodeList(n *node, dst reflect.Value, key string) error {
	switch {
	case n.Kind != yamltree.List:
		return n.expected(key, "a list like [a, b]")
	case dst.Kind() == reflect.Slice:
		dst.Set(reflect.MakeSlice(dst.Type(), len(n.Items), len(n.Items)))
	case dst.Len() != len(n.Items):
		return n.mistake(key, "expected a list of %d, found one of %d", dst.Len(), len(n.Items))
	}
	for i, item := range n.items() {
		itemKey := fmt.Sprintf("%s[%d]", key, i)
		if item.Kind == yamltree.Null {
			return item.mistake(itemKey, "has no value")
		}
		if err := decode(item, dst.Index(i), itemKey); err != nil {
			return err
		}
	}
	return nil
}

func decodeScalar(n *node, dst reflect.Value, key string) error {
	value, isNumber := n.number()
	switch {
	case dst.Kind() == reflect.String && n.Kind == yamltree.Scalar:
		dst.SetString(n.Text)
	case dst.Kind() == reflect.String:
		return n.expected(key, "text").WithFix(`Put quotes around text that starts with { or [, as in "{seed}".`)
	case dst.Kind() == reflect.Bool:
		truth, ok := truths[strings.ToLower(n.Text)]
		if !ok {
			return n.expected(key, "true or false")
		}
		dst.SetBool(truth)
	case dst.CanFloat() && isNumber:
		dst.SetFloat(value)
	case dst.CanFloat():
		return n.expected(key, "a number")
	case dst.CanUint():
		whole, err := strconv.ParseUint(n.Text, 10, dst.Type().Bits())
		if err != nil {
			return n.expected(key, "a whole number that is not negative")
		}
		dst.SetUint(whole)
	case isNumber && value == math.Trunc(value) && math.Abs(value) <= maxWhole:
		dst.SetInt(int64(value))
	default:
		return n.expected(key, "a whole number")
	}
	return nil
}

// maxWhole is the last whole number whose neighbours a float64 tells apart.
const maxWhole = 1 << 53

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

var numberSpellings = strings.NewReplacer(".inf", "inf", ".Inf", "inf", ".INF", "inf", "_", "", "−", "-")

func (n *node) number() (float64, bool) {
	value, err := strconv.ParseFloat(numberSpellings.Replace(n.Text), 64)
	return value, err == nil && !math.IsNaN(value)
}

// untyped returns the value for a setting that may hold anything.
func (n *node) untyped() any {
	switch n.Kind {
	case yamltree.Null:
		return nil
	case yamltree.List:
		return lists.Map(n.items(), (*node).untyped)
	case yamltree.Mapping:
		items := make(map[string]any, len(n.Items))
		for _, item := range n.items() {
			items[item.Key] = item.untyped()
		}
		return items
	}
	if n.Quoted {
		return n.Text
	}
	if whole, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return whole
	}
	if value, err := strconv.ParseFloat(n.Text, 64); err == nil && numeric.Finite(value) {
		return value
	}
	if lower := strings.ToLower(n.Text); lower == "true" || lower == "false" {
		return truths[lower]
	}
	return n.Text
}
