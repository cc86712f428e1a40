package report

import "regexp"

// redact hides what looks like a credential, since the page is made to be sent
// round: the user and password of a URL, and the value of a setting, variable or
// flag whose name has token, password, secret or api-key in it.
func redact(workflow string) string {
	const (
		name  = `[\w-]*(?:token|passw(?:or)?d|secret|api[_-]?key)[\w-]*["']?`
		value = `(?:"[^"\n]*"|'[^'\n]*'|[^\s"',&\]}]+)`
	)
	workflow = regexp.MustCompile(`://[^/\s]+@`).ReplaceAllString(workflow, "://[hidden]@")
	return regexp.MustCompile(`(?i)(`+name+`[ \t]*[:=][ \t]*|--`+name+`(?:[, ]+|\n *- +))`+value).ReplaceAllString(workflow, "${1}[hidden]")
}
