package store

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"reflect"
	"strings"
)

// encoding/json refuses NaN, so this number stands for it until the text is made.
const (
	undefined     = -1.7976931348623155e+308
	undefinedText = "-1.7976931348623155e+308"
)

// Marshal is [json.Marshal] for plain data with any numbers in it. NaN becomes
// null, and an infinity the largest number of its sign.
func Marshal(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(finite(reflect.ValueOf(v)).Interface()); err != nil {
		panic(err) // v is not plain data
	}
	return bytes.ReplaceAll(bytes.TrimSpace(text.Bytes()), []byte(undefinedText), []byte("null"))
}

// WriteJSON writes what [Marshal] returns, indented.
func WriteJSON(w io.Writer, v any) error {
	var text bytes.Buffer
	if err := json.Indent(&text, append(Marshal(v), '\n'), "", "  "); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}

// Unmarshal undoes [Marshal]: null in the place of a number is NaN.
func Unmarshal(text []byte, dst any) error {
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return err
	}
	err := json.Unmarshal(text, dst)
	restoreNaN(reflect.ValueOf(dst), tree)
	return err
}

// jsonName returns a field's key. It is "" for an embedded struct, and "-" for a field that JSON leaves out.
func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	switch {
	case !field.IsExported():
		return "-"
	case name == "" && !field.Anonymous:
		return field.Name
	}
	return name
}

// finite returns a copy of v whose numbers are all finite.
func finite(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	switch out.Set(v); v.Kind() {
	case reflect.Float64:
		if out.SetFloat(min(max(v.Float(), -math.MaxFloat64), math.MaxFloat64)); math.IsNaN(v.Float()) {
			out.SetFloat(undefined)
		}
	case reflect.Pointer:
		if !v.IsNil() {
			out.Set(finite(v.Elem()).Addr())
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && !v.IsNil() {
			out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		}
		for i := range v.Len() {
			out.Index(i).Set(finite(v.Index(i)))
		}
	case reflect.Struct:
		for field, value := range out.Fields() {
			if jsonName(field) != "-" {
				value.Set(finite(value))
			}
		}
	}
	return out
}

// restoreNaN sets those numbers of v to NaN that are null in tree, from which v was decoded.
func restoreNaN(v reflect.Value, tree any) {
	switch v.Kind() {
	case reflect.Float64:
		if tree == nil {
			v.SetFloat(math.NaN())
		}
	case reflect.Pointer:
		restoreNaN(v.Elem(), tree)
	case reflect.Slice, reflect.Array:
		items, _ := tree.([]any)
		for i := range min(len(items), v.Len()) {
			restoreNaN(v.Index(i), items[i])
		}
	case reflect.Struct:
		members, _ := tree.(map[string]any)
		for field, value := range v.Fields() {
			if name := jsonName(field); name == "" {
				restoreNaN(value, tree)
			} else if member, ok := members[name]; ok {
				restoreNaN(value, member)
			}
		}
	}
}
