package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// meaning is what the label of an error says, whatever its spelling.
type meaning struct {
	// terms are the summands that the label names, each a list of words. They are
	// [[stat] [sys a]] for "Stat.+Sys.A", and [[]] for "total error".
	terms [][]string
	// total is set if other errors may be parts of this one.
	total bool
	// saysError is set by a word such as error, sigma, stat or sys.
	saysError bool
}

var (
	// The first alternative is LaTeX's markup. The second is what a total leaves out.
	notInLabel = regexp.MustCompile(`\\(math[a-z]+|text[a-z]*|rm|it|mbox|pm|left|right)\b|[^a-z](excl|except|without|w/o).*`)
	labelWord  = regexp.MustCompile(`\pL+|\d+|[+⊕&]`)
	// kindWord takes in compounds such as staterr and esys.
	kindWord   = regexp.MustCompile(`^(?:err|sigma|[edσδ])?(?:(stat)(?:s|istics?|istical)?|(sys)(?:t|tematics?|tematical)?|(tot)(?:al)?)(?:err|error|unc)?$`)
	errorWord  = regexp.MustCompile(`^(y?err(or)?s?|unc(ert|ertainty|ertainties)?|sigma|σ|sd|std(ev|dev|err)?|sem|deviation|[de]y)$`)
	fillerWord = regexp.MustCompile(`^(y|value|delta|δ|standard|exp|experimental|abs|absolute|rel|relative|percent|pct|in|of|the)$`)
	sumWord    = regexp.MustCompile(`^([+⊕&]|oplus|and|plus|incl|including)$`)
)

func parseLabel(label string) meaning {
	m := meaning{terms: [][]string{nil}}
	for _, word := range labelWord.FindAllString(notInLabel.ReplaceAllString(fold(label), " "), -1) {
		if parts := kindWord.FindStringSubmatch(word); parts != nil {
			word = cmp.Or(parts[1:]...)
		}
		last := len(m.terms) - 1
		switch {
		case word == "tot":
			m.total = true
		case errorWord.MatchString(word):
			m.saysError = true
		case sumWord.MatchString(word):
			m.terms = append(m.terms, nil)
		case !fillerWord.MatchString(word):
			m.terms[last] = append(m.terms[last], word)
			m.saysError = m.saysError || word == "stat" || word == "sys"
		}
	}
	if !m.total && len(m.words()) > 0 { // as in "stat+"
		m.terms = slices.DeleteFunc(m.terms, func(term []string) bool { return len(term) == 0 })
	}
	m.total = m.total || m.hasStatistical() && slices.ContainsFunc(m.terms, func(term []string) bool { return !isStatistical(term) })
	return m
}

// isStatistical is true of "stat,MC" and "MC stat". It is false of "sys,MC stat"
// and "JES stat", which are calibration errors that the bins share.
func isStatistical(term []string) bool {
	i := slices.IndexFunc(term, func(word string) bool { return word != "mc" && word != "data" && !strings.HasPrefix(word, "uncor") })
	return i >= 0 && term[i] == "stat"
}

// hasStatistical reports whether the error is, or includes, the statistical one.
func (m meaning) hasStatistical() bool {
	return slices.ContainsFunc(m.terms, func(term []string) bool { return isStatistical(term) || m.total && len(term) == 0 })
}

func (m meaning) words() []string { return slices.Concat(m.terms...) }

// is reports whether the label has these words and no others.
func (m meaning) is(words ...string) bool { return slices.Equal(m.words(), words) }

var normalisationName = regexp.MustCompile(`lumi|norm|global|overall|taa|ncoll|^(sys)?scale$`)

// isNormalisation is true of the errors that papers often quote beside a total.
func (m meaning) isNormalisation() bool {
	return normalisationName.MatchString(strings.Join(m.words(), ""))
}

// covers reports whether a total may hold the part, and whether it names it.
func (m meaning) covers(part meaning) (may, named bool) {
	words := part.words()
	for _, term := range m.terms {
		switch {
		case len(term) == 0:
			may, named = true, named || part.hasStatistical() || part.is("sys")
		case isStatistical(term) || part.hasStatistical():
			named = named || isStatistical(term) && part.hasStatistical()
		case slices.Equal(term, []string{"sys"}):
			may, named = true, named || part.is("sys")
		default:
			named = named || !slices.ContainsFunc(term, func(word string) bool { return word != "sys" && !slices.Contains(words, word) })
		}
	}
	return may || named, named
}

var (
	errorCompound = regexp.MustCompile(`^sys[^t]|(sys|syst|err|error)$|^(lumi(nosity)?|norm(ali[sz]ation)?|variance)$`)
	errorOfX      = regexp.MustCompile(`^[de]?x(err|error)?$`)
)

// looksLikeError tells the errors of the values from a table's other columns.
func (m meaning) looksLikeError() bool {
	words := m.words()
	if len(words) == 1 && errorOfX.MatchString(words[0]) {
		return false
	}
	return m.saysError || m.total && len(words) == 0 || errorCompound.MatchString(strings.Join(words, ""))
}

// otherUnit matches a label by which plain numbers are not standard deviations.
var otherUnit = regexp.MustCompile(`(?i)[^\d. ] ?\\?%[\])$]*$|[^a-z\d](pct|percent)\W*$|^rel(ative)?[ ._]*(err|unc|sigma|stat|sys|tot)[a-z]*\.?$|_rel$|^variance$`)

var sourcePrefix = regexp.MustCompile(`(?i)^sys(?:t|tematics?)?(?:[-_ ,.:]+(.*)|(\d+))?$`)

// unnamedSource is the name of a source that is labelled just "sys".
const unnamedSource = "other"

// sourceName strips "sys_" from a label, and reports whether it was there.
func sourceName(label string) (string, bool) {
	parts := sourcePrefix.FindStringSubmatch(label)
	if parts == nil {
		return label, false
	}
	return cmp.Or(parts[1], parts[2], unnamedSource), true
}

// numberRepeats appends _1, _2 to labels that repeat, as HEPData's CSV does.
func numberRepeats(labels []string) []string {
	count, seen := map[string]int{}, map[string]int{}
	for _, label := range labels {
		count[label]++
	}
	numbered := slices.Clone(labels)
	for i, label := range labels {
		if seen[label]++; count[label] > 1 {
			numbered[i] = fmt.Sprintf("%s_%d", label, seen[label])
		}
	}
	return numbered
}
