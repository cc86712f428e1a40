package table

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/yamltree"
)

// maxHEPDataNodes admits the densest table of [maxHEPDataBytes].
const maxHEPDataNodes = 4_000_000

// bareDash is a missing value that HEPData's parser accepts and YAML 1.2 does not.
var bareDash = regexp.MustCompile(`([{,] *(?:value|symerror|plus|minus): +)-([,}])`)

// yamlVariables reads the YAML, or JSON, form of a table.
func (d document) yamlVariables() ([]variable, error) {
	root, err := yamltree.Parse(bareDash.ReplaceAllString(d.text, "$1'-'$2"), maxHEPDataNodes)
	if in, ok := errors.AsType[*fault.Input](err); ok {
		return nil, fault.At(d.file, in.Line, "cannot be read as a HEPData table: %s", in.Cause)
	}
	var variables []variable
	independent, cells := root.Child("independent_variables").Items, 0
	for _, dependent := range root.Child("dependent_variables").Items {
		v := variable{name: cmp.Or(textOf(dependent.Child("header"), "name"), unnamedVariable)}
		for _, q := range dependent.Child("qualifiers").Items {
			v.qualifiers = append(v.qualifiers, textOf(q, "value"))
		}
		entries := dependent.Child("values").Items
		if cells += len(entries) * len(independent); cells > maxRows {
			return nil, fault.At(d.file, 0, "the table is past the limit of %d bins", maxRows)
		}
		for i, entry := range entries {
			b, err := d.yamlBin(entry)
			if err != nil {
				return nil, err
			}
			for _, x := range independent {
				places := x.Child("values").Items
				if len(places) != len(entries) {
					return nil, fault.At(d.file, b.line, "%s has %d values, but an independent variable has %d", quote(v.name), len(entries), len(places))
				}
				b.axes = append(b.axes, axis{textOf(places[i], "value"), textOf(places[i], "low"), textOf(places[i], "high")})
			}
			v.bins = append(v.bins, b)
		}
		variables = append(variables, v)
	}
	return variables, nil
}

func (d document) yamlBin(entry *yamltree.Node) (bin, error) {
	value, errs := entry.Child("value"), entry.Child("errors")
	if value.Line == 0 || value.Kind > yamltree.Scalar {
		return bin{}, fault.At(d.file, entry.Line, "this entry has no `value` that is a number")
	}
	if err := d.checkKeys(entry, "value", "errors"); err != nil {
		return bin{}, err
	}
	if errs.Kind != yamltree.List && (errs.Text != "" || errs.Items != nil) {
		return bin{}, fault.At(d.file, errs.Line, "`errors` must be a list")
	}
	b := bin{value: strings.TrimSpace(value.Text), line: value.Line}
	for _, e := range errs.Items {
		sides := e.Child("asymerror")
		if err := cmp.Or(d.checkKeys(e, "label", "symerror", "asymerror"), d.checkKeys(sides, "plus", "minus")); err != nil {
			return bin{}, err
		}
		b.errors = append(b.errors, signedError{textOf(e, "label"), cmp.Or(textOf(e, "symerror"), textOf(sides, "plus")), textOf(sides, "minus")})
	}
	return b, nil
}

// checkKeys refuses what HEPData's schema does, since a misspelt key would hide an error.
func (d document) checkKeys(n *yamltree.Node, keys ...string) error {
	if n.Text != "" {
		return fault.At(d.file, n.Line, "expected the keys %s, found %s", listNames(keys), n.Describe())
	}
	for _, item := range n.Items {
		if !slices.Contains(keys, item.Key) {
			return fault.At(d.file, item.Line, "unknown key %s; the keys here are %s", quote(item.Key), listNames(keys))
		}
	}
	return nil
}

func textOf(n *yamltree.Node, key string) string { return strings.TrimSpace(n.Child(key).Text) }
