package formula

import (
	"strconv"
	"strings"
)

// Substitute returns the text with some of its variables replaced by formulas.
func Substitute(text string, formulas map[string]string) string {
	return numberOrWord.ReplaceAllStringFunc(text, func(name string) string {
		if with, ok := formulas[strings.Trim(name, "`")]; ok {
			return "(" + with + ")"
		}
		return name
	})
}

// Number returns the formula of a number, with all its digits.
func Number(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// Variable returns the formula of a variable, whatever its name.
func Variable(name string) string { return "`" + name + "`" }
