package table

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

type jetscapeKind int

const (
	notJetscape jetscapeKind = iota
	jetscapeDesign
	jetscapeData
	jetscapePrediction
	jetscapeCovariance
)

// jetscapeTable is a table of JETSCAPE's STAT or Bayesian package: numbers split
// by blanks, under header lines of the form "# Key value...".
type jetscapeTable struct {
	file     string
	kind     jetscapeKind
	headers  map[string]header // by key in lower case
	comments []header          // every header line, key included
	body     cursor
}

type header struct {
	values []string
	line   int
}

const runPrefix = "design_point"

// jetscape reads the header lines of a document, and tells its kind from them.
func (d document) jetscape() *jetscapeTable {
	j := &jetscapeTable{file: d.file, headers: map[string]header{}, body: d.start()}
	for ; !j.body.done(); j.body.skip() {
		line := strings.TrimSpace(j.body.peek())
		if line != "" && !isComment(line) {
			break
		}
		if fields := strings.Fields(strings.TrimLeft(line, "#")); len(fields) > 0 {
			j.addHeader(fields)
		}
	}
	// NumPy writes such comments too, so one alone proves nothing.
	name, hasVersion := fold(filepath.Base(d.file)), j.has("version")
	switch first := strings.Fields(document{text: j.body.peek()}.top()); {
	case len(j.headers) == 0, len(first) > 0 && !isValue(first[0]):
	case j.has("label") && (hasVersion || strings.HasPrefix(name, "data_")):
		j.kind = jetscapeData
	case j.has("parameter") && (hasVersion || strings.HasPrefix(name, "design")):
		j.kind = jetscapeDesign
	case j.has("data1"):
		j.kind = jetscapeCovariance
	case j.has(runPrefix), hasVersion && (j.has("data") || strings.HasPrefix(name, "prediction_")):
		j.kind = jetscapePrediction
	}
	return j
}

func (j *jetscapeTable) addHeader(fields []string) {
	line := j.body.line
	j.comments = append(j.comments, header{fields, line})
	key, values := fold(fields[0]), fields[1:]
	if _, ids, ok := strings.Cut(strings.Join(fields, " "), "indices (row index):"); ok {
		key, values = "indices", strings.Fields(ids)
	} else if strings.HasPrefix(key, runPrefix) && len(key) > len(runPrefix) {
		key, values = runPrefix, fields
	}
	if !j.has(key) {
		j.headers[key] = header{values, line}
	}
}

func (j *jetscapeTable) has(key string) bool { return j.headers[key].line > 0 }

func (j *jetscapeTable) text(key string) string { return strings.Join(j.headers[key].values, " ") }

// sheet puts a header line, or any list of names, above the body.
func (j *jetscapeTable) sheet(names header) (*sheet, error) {
	if major, _, _ := strings.Cut(j.text("version"), "."); !slices.Contains([]string{"", "0", "1", "2"}, major) {
		return nil, fault.At(j.file, j.headers["version"].line, "version %s of JETSCAPE's tables is unknown; those up to 2 can be read", quote(j.text("version")))
	}
	if len(names.values) == 0 {
		return nil, fault.At(j.file, names.line, "the table has no columns")
	}
	return newSheet(j.file, names.values, names.line, j.body, blanks), nil
}

// numbers reads a body whose columns have no names.
func (j *jetscapeTable) numbers() (*Matrix, error) {
	names := header{make([]string, min(len(strings.Fields(j.body.peek())), maxColumns+1)), j.body.line}
	for i := range names.values {
		names.values[i] = strconv.Itoa(i + 1)
	}
	s, err := j.sheet(names)
	if err != nil {
		return nil, err
	}
	return s.matrix(s.header, s.eachFilled, s.number)
}

func (j *jetscapeTable) designSheet() (*sheet, error) {
	s, err := j.sheet(j.headers["parameter"])
	if err == nil {
		s.ids, s.idKind = j.headers["indices"].values, runID
	}
	return s, err
}

var rangeComment = regexp.MustCompile(`(?i)^- Parameter (\S+): (linear|log) \[ ?([^ ,]+) ?, ?([^ \]]+) ?\]`)

// ranges returns those that a design gives in its comments.
func (j *jetscapeTable) ranges() ([]Range, error) {
	var ranges []Range
	for _, comment := range j.comments {
		parts := rangeComment.FindStringSubmatch(strings.Join(comment.values, " "))
		if parts == nil {
			continue
		}
		r := Range{Name: parts[1], Log: fold(parts[2]) == "log", Line: comment.line}
		var errLow, errHigh error
		r.Low, errLow = ParseNumber(parts[3])
		r.High, errHigh = ParseNumber(parts[4])
		if errLow != nil || errHigh != nil || !numeric.Finite(r.High-r.Low) {
			return nil, fault.At(j.file, r.Line, "the range of %s is not two numbers", quote(r.Name))
		}
		if err := r.check(j.file); err != nil {
			return nil, err
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

var (
	digits        = regexp.MustCompile(`\d+(\.\d+)?`)
	tableFileName = regexp.MustCompile(`(?i)^data_+|\.(dat|txt)$`)
)

// stem is a Data file's name without what every such name has.
func (j *jetscapeTable) stem() string {
	return tableFileName.ReplaceAllString(filepath.Base(j.file), "")
}

// group names a Data table after its headers, as in RAA_AuAu200_0to10, or after
// its file if they are lacking or the file's name is of the Data__ kind.
func (j *jetscapeTable) group() string {
	xy, centrality := j.headers["xy"].values, digits.FindAllString(j.text("centrality"), 2)
	if len(xy) < 2 || len(centrality) < 2 || len(j.headers["system"].values) != 1 || strings.Contains(j.stem(), "__") {
		return j.stem()
	}
	from, _ := parseNumber(centrality[0])
	to, _ := parseNumber(centrality[1])
	return fmt.Sprintf("%s_%s_%vto%v", xy[1], j.text("system"), from, to)
}

// groupsOf names the group of each Data table. Tables that their headers do not
// tell apart are named after their files.
func groupsOf(tables []*jetscapeTable) map[string]string {
	stems := map[string]map[string]bool{}
	for _, j := range tables {
		if stems[j.group()] == nil {
			stems[j.group()] = map[string]bool{}
		}
		stems[j.group()][j.stem()] = true
	}
	groups := map[string]string{}
	for _, j := range tables {
		if groups[j.file] = j.group(); len(stems[j.group()]) > 1 {
			groups[j.file] = j.stem()
		}
	}
	return groups
}

// data reads a Data table.
func (j *jetscapeTable) data(group string) (*dataSet, error) {
	s, err := j.sheet(j.headers["label"])
	if err != nil {
		return nil, err
	}
	required := []string{"y", "xmin", "xmax"}
	if indexNames(s.header).find("xmin") == absent {
		required = []string{"y", "x", "x"}
	}
	columns, err := s.columns(required)
	if err != nil {
		return nil, err
	}
	y, xmin, xmax := columns[0], columns[1], columns[2]
	uses := map[int]string{xmin: "x", xmax: "x", y: "measured values"}
	set := &dataSet{file: j.file, line: s.line, published: true}
	err = s.readDataSet(set, uses, jetscapeErrors(s.header, y), func(r row) (datum, error) {
		value, errValue := s.finite(r, y)
		low, errLow := s.finite(r, xmin)
		high, errHigh := s.finite(r, xmax)
		return datum{name: binName(group, binLabel(low, high)), group: group, value: value, x: (low + high) / 2, line: r.line}, cmp.Or(errValue, errLow, errHigh)
	})
	for _, e := range set.errors {
		e.keepOneSide()
	}
	return set, err
}

// jetscapeErrors finds the errors: the columns with sides, those labelled as
// errors, and the one after y, which Bayesian takes whatever its label.
func jetscapeErrors(header []string, y int) []errorPair {
	var errors []errorPair
	for _, p := range pairSides(header) {
		switch {
		case p.plus <= y:
		case p.label != header[p.plus] || parseLabel(p.label).looksLikeError():
			errors = append(errors, p)
		case p.plus == y+1:
			errors = append(errors, errorPair{"error", p.plus, absent})
		}
	}
	for k, label := range numberRepeats(lists.Map(errors, func(p errorPair) string { return p.label })) {
		errors[k].label = label
	}
	return errors
}

// keepOneSide follows STAT, which takes the lower side of the statistical error
// and the upper side of any other. The other side serves where that one is 0.
func (e *errorColumn) keepOneSide() {
	first, name := 0, "upper"
	if e.hasStatistical() {
		first, name = 1, "lower"
	}
	for i, sides := range e.sides {
		size := cmp.Or(orZero(sides[first]), math.Abs(sides[1-first]))
		if math.Abs(math.Abs(sides[1-first])-math.Abs(size)) > 0 {
			e.note = "; its " + name + " side, as in STAT"
		}
		e.sides[i] = [2]float64{orZero(size), math.NaN()}
	}
}

// binName is the name of one bin of a group, as in RAA[10-11.5].
func binName(group, label string) string { return group + "[" + label + "]" }

func binLabel(low, high float64) string {
	if low == high {
		return fmt.Sprint(low)
	}
	return fmt.Sprintf("%v-%v", low, high)
}
