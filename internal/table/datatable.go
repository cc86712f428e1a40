package table

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// dataTable reads emucal's own layout: what was measured, its value and its errors.
func (d document) dataTable(in Inputs) (*dataSet, error) {
	s, err := d.open([]string{"observable", "value"})
	if err != nil {
		return nil, err
	}
	return s.dataSet(in, nil)
}

// dataSet reads that layout. If predicted is set, the rows are ones to predict: it
// is shown each of them, and they may repeat and need no value.
func (s *sheet) dataSet(in Inputs, predicted func(row)) (*dataSet, error) {
	columns, err := s.columns([]string{"value"})
	if predicted != nil {
		columns, err = s.columns(nil, "value")
	}
	if err != nil {
		return nil, err
	}
	value, uses := columns[0], map[int]string{columns[0]: "measured value"}
	request, err := s.requestColumns(in, uses)
	if err != nil {
		return nil, err
	}
	first := s.rows.first()
	var errors []errorPair
	for _, p := range pairSides(s.header) {
		if p.minus == absent {
			p.label = s.header[p.plus]
		}
		m := parseLabel(p.label)
		_, isSource := sourceName(p.label)
		isNote := len(m.words()) > 0 && !m.is("stat") && p.plus < len(first) && !isValue(first[p.plus]) // such as error_type
		if !isSource && (!m.looksLikeError() || isNote) || slices.Contains(request.controls, p.plus) {
			continue
		}
		if _, err := s.columns([]string{s.header[p.plus]}); err != nil {
			return nil, err
		}
		errors = append(errors, p)
	}
	used := func(j int) bool {
		return uses[j] != "" || slices.ContainsFunc(errors, func(p errorPair) bool { return p.plus == j || p.minus == j })
	}
	// Otherwise no row can repeat, and each observable stands for its own setting.
	if request.name == absent || len(in.Controls) > 0 || predicted != nil {
		if err := s.checkUnset(in.Parameters, used); err != nil {
			return nil, err
		}
	}
	set := &dataSet{file: s.file, line: s.line}
	return set, s.readDataSet(set, uses, errors, func(r row) (datum, error) {
		next, errRequest := s.request(r, request)
		if predicted == nil {
			next.value, err = s.finite(r, value)
		} else {
			predicted(r)
			next.value, err = s.number(r, value)
			next.repeatable = true
		}
		return next, cmp.Or(err, errRequest)
	})
}

// errorPair is the two columns of an error's sides. If it has only one column,
// minus is absent.
type errorPair struct {
	label       string // without the side
	plus, minus int
}

var sideSuffix = regexp.MustCompile(`(?i)^(.+?)(?:[ ,_]*(\+)|[ ,_]*-|[ ,_]+(?:(plus|up|upper|hi|high)|minus|down|lower|lo|low))$`)

// pairSides joins columns such as stat,low and stat,high, or +err and -err.
// Every column is in one of the pairs returned.
func pairSides(header []string) []errorPair {
	type side struct {
		label string
		upper bool
	}
	var pairs []errorPair
	unpaired := map[side]int{}
	for j, label := range header {
		if strings.HasPrefix(label, "+") || strings.HasPrefix(label, "-") {
			label = label[1:] + label[:1]
		}
		if parts := sideSuffix.FindStringSubmatch(label); parts != nil {
			label = parts[1]
			upper := parts[2]+parts[3] != ""
			if k, found := unpaired[side{fold(label), !upper}]; found {
				delete(unpaired, side{fold(label), !upper})
				if pairs[k].minus = j; upper {
					pairs[k].plus, pairs[k].minus = j, pairs[k].plus
				}
				continue
			}
			unpaired[side{fold(label), upper}] = len(pairs)
		}
		pairs = append(pairs, errorPair{label, j, absent})
	}
	return pairs
}

// readDataSet fills a set from a sheet with a row for each measurement. uses
// describes the columns that read takes.
func (s *sheet) readDataSet(set *dataSet, uses map[int]string, errors []errorPair, read func(row) (datum, error)) error {
	isError := map[int]bool{}
	for _, p := range errors {
		source, prefixed := sourceName(p.label)
		if m := parseLabel(p.label); !prefixed && m.saysError && !set.published { // as in lumi_sys
			words := slices.DeleteFunc(m.words(), func(word string) bool { return word == "sys" })
			source = cmp.Or(strings.Join(words, "_"), unnamedSource)
		}
		if _, err := set.addError(p.label, source); err != nil {
			return err
		}
		isError[p.plus], isError[p.minus] = true, true
	}
	for j, name := range s.header {
		if !isError[j] && name != "" {
			set.columns = append(set.columns, ColumnUse{s.file, name, cmp.Or(uses[j], "ignored")})
		}
	}
	return s.eachFilled(func(r row) error {
		next, err := read(r)
		set.rows = append(set.rows, next)
		for k := 0; k < len(errors) && err == nil; k++ {
			err = set.readError(set.errors[k], r.cell(errors[k].plus), r.cell(errors[k].minus), &s.numbers)
		}
		return err
	})
}
