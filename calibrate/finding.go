package calibrate

// Level says how much a finding weighs.
type Level string

// A note leaves the verdict at Pass.
const (
	Pass Level = "pass"
	Note Level = "note"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is one thing that a user should know before trusting a result.
type Finding struct {
	Level Level `json:"level"`
	// Code names the check, such as "misfit".
	Code    string `json:"code"`
	Message string `json:"message"`
	// Advice says what to do next.
	Advice string `json:"advice"`
}

func (f Finding) String() string { return f.Message + " " + f.Advice }

// Verdict returns Fail if any finding fails, or else Warn if any warns, or else Pass.
func Verdict(findings []Finding) Level {
	verdict := Pass
	for _, f := range findings {
		switch f.Level {
		case Fail:
			return Fail
		case Warn:
			verdict = Warn
		case Pass, Note:
		}
	}
	return verdict
}
