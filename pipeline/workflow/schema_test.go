package workflow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"

	"testing"

	"github.com/invopop/jsonschema"

	"github.com/emucal/emucal/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite schema.json")

// formsOf asks a setting which forms it accepts, by offering it a scalar, a list
// and a mapping and refusing whatever it then tries to decode.
func formsOf(t reflect.Type) (forms []reflect.Type) {
	seen := map[reflect.Type]bool{}
	for _, sample := range []any{"", []any{}, map[string]any{}} {
		setting, ok := reflect.New(t).Interface().(severalForms)
		if !ok {
			return nil
		}
		_ = setting.UnmarshalYAML(func(form any) error {
			switch form := form.(type) {
			case *any:
				*form = sample
				return nil
			case *[]any:
				if _, isList := sample.([]any); isList {
					return nil
				}
			default:
				if tried := reflect.TypeOf(form).Elem(); !seen[tried] {
					forms, seen[tried] = append(forms, tried), true
				}
			}
			return errors.ErrUnsupported
		})
	}
	return forms
}

func generateSchema(t *testing.T) []byte {
	const module = "github.com/emucal/emucal"
	r := &jsonschema.Reflector{Anonymous: true, DoNotReference: true, FieldNameTag: "yaml"}
	t.Chdir(testenv.Root(t))
	for _, dir := range []string{"pipeline/workflow", "simulator", "emulator", "calibrate"} {
		if err := r.AddGoComments(module, dir); err != nil {
			t.Fatal(err)
		}
	}
	r.Mapper = func(kind reflect.Type) *jsonschema.Schema {
		var choice *jsonschema.Schema
		for _, form := range formsOf(kind) {
			choice = cmp.Or(choice, &jsonschema.Schema{})
			one := r.ReflectFromType(form)
			one.Version = ""
			choice.AnyOf = append(choice.AnyOf, one)
		}
		return choice
	}
	root := r.Reflect(Workflow{})
	root.Title = "emucal workflow"
	member := root.Properties.Value("systems").AdditionalProperties
	sections, _ := fieldsOf(reflect.ValueOf(Sections{}))
	for _, key := range sections {
		member.Properties.Set(key, &jsonschema.Schema{Ref: "#/properties/" + key})
	}
	// A program's arguments, a formula or a version may be typed as a bare number.
	for setting := range root.Properties.Value("simulator").Properties.ValuesFromOldest() {
		for _, s := range []*jsonschema.Schema{setting, setting.Items, setting.AdditionalProperties} {
			if s != nil && s.Type == "string" {
				s.Type, s.AnyOf = "", []*jsonschema.Schema{{Type: "string"}, {Type: "number"}}
			}
		}
	}
	text, err := json.MarshalIndent(root, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return append(text, '\n')
}

func TestSchemaIsCurrent(t *testing.T) {
	path := filepath.Join(testenv.Root(t), "pipeline", "workflow", "schema.json")
	want := generateSchema(t)
	if *update {
		if err := os.WriteFile(path, want, 0o666); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(Schema(), want) {
		t.Error("schema.json is out of date: run `go generate ./pipeline/workflow`")
	}
}
