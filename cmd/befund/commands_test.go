package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/befund/befund/internal/warc/warctest"
)

func init() {
	commands["warc"], commands["json"], commands["flip"], commands["pdftext"] = makeWARC, matchJSON, flipByte, pdfText
}

// warc OUT SPEC writes a WARC file. Each line of SPEC is "TIME STATUS URL BODYFILE", then headers, each after " | ".
// A BODYFILE of "-" is an empty body, and one that starts with "=" makes a revisit of that body.
func makeWARC(ts *testscript.TestScript, _ bool, args []string) {
	var records []warctest.Record
	for line := range strings.Lines(strings.TrimSpace(ts.ReadFile(args[1]))) {
		parts := strings.Split(strings.TrimSpace(line), " | ")
		f := strings.Fields(parts[0])
		at, err := time.Parse(time.RFC3339, f[0])
		ts.Check(err)
		status, err := strconv.Atoi(f[1])
		ts.Check(err)
		record, body := warctest.Response, ""
		name, revisit := strings.CutPrefix(f[3], "=")
		if revisit {
			record = warctest.Revisit
		}
		if name != "-" {
			body = ts.ReadFile(name)
		}
		records = append(records, record(f[2], at, status, body, parts[1:]...))
	}
	write := warctest.Plain
	if strings.HasSuffix(args[0], ".gz") {
		write = warctest.Gzip
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), write(records...), 0o644))
}

// json PATH REGEXP matches a whole value in the last standard output. A PATH is like "elements.0.state", and "length"
// gives a list's length. Strings are matched without their quotes.
func matchJSON(ts *testscript.TestScript, negated bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		found := false
		switch v := value.(type) {
		case map[string]any:
			value, found = v[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(v) {
				value, found = v[i], true
			} else if step == "length" {
				value, found = len(v), true
			}
		}
		if !found {
			ts.Fatalf("the JSON has no %s", args[0])
		}
	}
	text, ok := value.(string)
	if !ok {
		data, _ := json.Marshal(value)
		text = string(data)
	}
	if regexp.MustCompile("^(?s:"+args[1]+")$").MatchString(text) == negated {
		ts.Fatalf("%s is %s", args[0], text)
	}
}

func oneFile(ts *testscript.TestScript, pattern string) string {
	names, _ := filepath.Glob(ts.MkAbs(pattern))
	if len(names) != 1 {
		ts.Fatalf("%s names %d files", pattern, len(names))
	}
	return names[0]
}

// flip GLOB changes one bit in the middle of a file, read-only or not. A second flip undoes it.
func flipByte(ts *testscript.TestScript, _ bool, args []string) {
	name := oneFile(ts, args[0])
	data, err := os.ReadFile(name)
	ts.Check(err)
	data[len(data)/2] ^= 1
	ts.Check(os.Chmod(name, 0o644))
	ts.Check(os.WriteFile(name, data, 0o644))
}

// pdftext GLOB puts a PDF's text on standard output as one line, as poppler reads it.
func pdfText(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.MkAbs("pdftext.txt")
	ts.Check(ts.Exec("pdftotext", "-raw", oneFile(ts, args[0]), text))
	_, err := fmt.Fprintln(ts.Stdout(), strings.Join(strings.Fields(ts.ReadFile(text)), " "))
	ts.Check(err)
}
