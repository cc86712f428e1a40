package pipeline

import (
	"encoding/json"
	"math"
	"reflect"
)

// marshal returns the JSON of plain data, whose numbers are finite.
func marshal(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// makeFinite prepares what v points to for JSON, which has no NaN and no
// infinity. It puts zero and the largest numbers in their place, and returns the
// names of the fields that had a NaN.
func makeFinite(v any) (undefined []string) {
	var walk func(v reflect.Value, name string)
	walk = func(v reflect.Value, name string) {
		switch v.Kind() {
		case reflect.Pointer:
			walk(v.Elem(), name)
		case reflect.Slice, reflect.Array:
			for i := range v.Len() {
				walk(v.Index(i), name)
			}
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() && field.Tag.Get("json") != "-" {
					walk(value, field.Name)
				}
			}
		case reflect.Float64:
			if math.IsNaN(v.Float()) {
				v.SetFloat(0)
				undefined = append(undefined, name)
			}
			v.SetFloat(min(max(v.Float(), -math.MaxFloat64), math.MaxFloat64))
		}
	}
	walk(reflect.ValueOf(v), "")
	return undefined
}
