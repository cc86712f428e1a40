package extract

import (
	"fmt"
	"strings"
	"testing"
)

func TestExtract(t *testing.T) {
	patterns, err := Patterns(map[string]string{"m": `^mass = (\S+)(?: \+- (\S+))?`})
	if err != nil {
		t.Fatal(err)
	}
	const two = "[{y 1 NaN} {z 2 0.5}]"
	for _, c := range []struct {
		read       Func
		text, want string
	}{
		{Lines, "y 1\nz 2 0.5", two},
		{Lines, "\ufeffResults\r\nname\tvalue\terror\r\n\r\ny\t1\r\n# note\r\nz\t0.2D+01\t5E-1\r\n", two},
		{Lines, "y = 1 # exact\nz: 2 +/- 0.5\n", two},
		{Lines, "y=1\nz 2±0.5\n", two},
		{Lines, "name,value,error\ny,1,\nz, 2, 0.5\n", two},
		{Lines, "mean pT −1.5\n\"bin 1\" 2 3\nv2{2}[0,5] nan\n", "[{mean pT -1.5 NaN} {bin 1 2 3} {v2{2}[0,5] NaN NaN}]"},
		{Lines, "y 1,5\n", "line 1 is not"},
		{Lines, "y 1\nz\n", "line 2 is not"},
		{Lines, "y 1\nz ******\n", "line 2 is not"},
		{LinesAmongText, "starting\ny 5\nz 2 0.5\ny 1\ndone\n", two},
		{patterns, "mass = 1\nmass = 2 +- 0.5\n no mass = 3", "[{m 2 0.5}]"},
		{patterns, "width = 1", "nothing matches"},
		{patterns, "mass = ***", "not a number"},
		{JSON, `{"z": {"value": 2, "error": 0.5}, "y": 1, "note": "NaN is fine", "ok": true}`, two},
		{JSON, `{"a": {"b": [NaN, -Infinity, null]}}`, "[{a.b_0 NaN NaN} {a.b_1 -Inf NaN} {a.b_2 NaN NaN}]"},
		{JSON, `[1, 2]`, "[{0 1 NaN} {1 2 NaN}]"},
		{JSON, `{"y": 1, "z"`, "cannot be read"},
		{JSON, strings.Repeat("[", 50) + strings.Repeat("]", 50), "deeper than"},
		{Column("Value", "sd", "name"), "A title\nname,value,sd\ny,1,\n\"z\",2,0.5\n", two},
		{Column("2", "", ""), "Run 7 of model\nx v\n----\n0.1 5\n\n0.2 6D0\nTotal time: 3 s\n", "[{0 5 NaN} {1 6 NaN}]"},
		{Column("v", "", ""), "# x v\n1 5\n", "[{0 5 NaN}]"},
		{Column("2", "", ""), "1 5\n2 ****\n3 7\n", "line 2"},
		{Column("2", "", ""), "1 ****\n2 6\n", "line 1"},
		{Column("2", "", ""), "1 n/a\n2 6\n", "line 1"},
		{Column("v", "", ""), "x ; v \r1;5\r;\r2;\r", "[{0 5 NaN} {1 NaN NaN}]"},
		{Column("w", "", ""), "x v\n1 5\n", `no column is headed "w"`},
	} {
		values, err := c.read(Text([]byte(c.text)))
		got := fmt.Sprint(values)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s, want %s", c.text, got, c.want)
		}
	}
}

func FuzzExtract(f *testing.F) {
	for _, text := range []string{"y 1 2\nz = 3", `{"a": [1, NaN]}`, "# a b\n1,2\n"} {
		f.Add(text)
	}
	patterns, _ := Patterns(map[string]string{"y": `y ?(\d)(\d)?`})
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []Func{patterns, Lines, LinesAmongText, JSON, Column("b", "3", "a"), Column("2", "", "")} {
			if values, _ := read(text); len(values) > len(text) {
				t.Errorf("%d values from %d bytes", len(values), len(text))
			}
		}
	})
}

func TestLinesAsSpreadsheetsWriteThem(t *testing.T) {
	for _, text := range []string{"y;1.5;0.1\n", `"y","1.5","0.1"`, "y,1.5,0.1,\n,,\n"} {
		if got, err := Lines(text); err != nil || len(got) != 1 || got[0] != (Value{"y", 1.5, 0.1}) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	if got, err := Lines("y;1,5\n"); err == nil {
		t.Errorf("a decimal comma gave %v", got)
	}
}

func TestAnUnreadableLastValueIsNeverAnEarlierOne(t *testing.T) {
	pattern := func(expression string) Func {
		read, err := Patterns(map[string]string{"y": expression})
		if err != nil {
			t.Fatal(err)
		}
		return read
	}
	for _, c := range []struct {
		read Func
		form string
	}{
		{LinesAmongText, "y = %s\n"},
		{LinesAmongText, "y%7s\n"},
		{LinesAmongText, "y: %s\n"},
		{LinesAmongText, "\"y\",%s\n"},
		{LinesAmongText, " mean y = %s +- 0.1\n"},
		{Lines, "y = %s +- 0.1\n"},
		{pattern(`y = ([\d.]+)$`), "y = %s\n"},
		{pattern(`y =\s*(\d\.\d+) mb`), "final y =%6s mb\n"},
		{pattern(`(?i)^Y +(\d\.\d+)$`), "y %s\n"},
		{pattern(`y = (\S+) \+- (\S+)`), "y = %s +- 0.1\n"},
		{Column("2", "", "1"), "y %s\n"},
		{Column("2", "", ""), "0.5 %s\n"},
	} {
		first := fmt.Sprintf(c.form, "1.5")
		gives := func(text string) bool {
			values, err := c.read(text)
			return err == nil && len(values) == 1 && values[0].Value == 1.5
		}
		for _, last := range []string{"******", "NaN", "-nan(ind)", "1.#INF", "N/A", "2.5E", "-", ""} {
			if text := first + fmt.Sprintf(c.form, last) + "# done\n"; gives(text) {
				t.Errorf("%q gave the earlier value", text)
			}
		}
		if !gives(first) {
			t.Errorf("%q is not read", first)
		}
	}
	for text, read := range map[string]Func{
		"y 1.5\ny ****** 0.1\n":      Lines,
		"y = 1.5 +- 0.1\ny = 2":      pattern(`y = (\S+) \+- (\S+)`),
		"y = 1.5 +- 0.1\ny = 2 +-\n": pattern(`y = (\S+) \+- (\S+)`),
		"y = 1.5\ny = -2.5\n":        pattern(`y = ([\d.]+)`),
		"1.5 mb\n**** mb\n":          pattern(`([\d.]+) mb`),
	} {
		if values, err := read(text); err == nil {
			t.Errorf("%q gave %v", text, values)
		}
	}
	if values, _ := LinesAmongText("y = 1.5\ny = ****** +- 0.1\n"); fmt.Sprint(values) != "[{y NaN NaN}]" {
		t.Errorf("got %v", values)
	}
	const chatter = "y = ****\ny = 1.5\ny has converged\ny, z: written\ny2 = ****\ny_max = ?\n"
	for _, read := range []Func{LinesAmongText, pattern(`^y = ([\d.]+)`), pattern(`^y[ =]+([\d.]+)`)} {
		if values, err := read(chatter); err != nil || values[0].Value != 1.5 {
			t.Errorf("other text after the last value gave %v, %v", values, err)
		}
	}
}
