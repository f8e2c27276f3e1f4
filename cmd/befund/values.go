package main

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/internal/words"
)

// spanFlag is a positive length of time. A bare number counts seconds.
type spanFlag time.Duration

func (*spanFlag) String() string { return "" }
func (*spanFlag) Type() string   { return "time" }

func (s *spanFlag) Set(text string) error {
	text = strings.Replace(strings.ReplaceAll(text, " ", ""), "min", "m", 1)
	d, err := time.ParseDuration(text)
	if err != nil {
		d, err = time.ParseDuration(text + "s")
	}
	if err != nil || d <= 0 {
		return words.Error("help.bad_span")
	}
	*s = spanFlag(d)
	return nil
}

// sizeFlag is a positive number of bytes, in decimal units or binary ones such as MiB.
type sizeFlag int64

func (s *sizeFlag) String() string { return words.English.Bytes(int64(*s)) }
func (*sizeFlag) Type() string     { return "size" }

var sizeText = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?$`)

func (s *sizeFlag) Set(text string) error {
	m := sizeText.FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return words.Error("help.bad_size")
	}
	n, _ := strconv.ParseFloat(m[1], 64)
	if base := map[string]float64{"": 1000, "i": 1024}[m[3]]; m[2] != "" {
		n *= math.Pow(base, float64(1+strings.Index("kmgt", m[2])))
	}
	if n < 1 || n > 1e18 {
		return words.Error("help.bad_size")
	}
	*s = sizeFlag(n)
	return nil
}
