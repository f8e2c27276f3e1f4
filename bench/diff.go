package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/warc/warctest"
)

func init() { benchmarks["diff"], benchmarks["changes"] = wordDiff, versionHistory }

// paragraphs returns made-up prose of about the given size, whose words are as unevenly common as a language's.
func paragraphs(seed uint64, size int) (lines []string) {
	random := rand.New(rand.NewPCG(seed, 1))
	rank := rand.NewZipf(random, 1.1, 2, 30_000)
	for size > 0 {
		line := make([]string, 20+random.IntN(60))
		for i := range line {
			for n := rank.Uint64()*7919 + 700; n > 0; n /= 26 {
				line[i] += string(rune('a' + n%26))
			}
		}
		lines = append(lines, strings.Join(line, " "))
		size -= len(lines[len(lines)-1])
	}
	return lines
}

func datedPage(day int, lines []string) warctest.Record {
	return warctest.Response("http://shop.example/terms", time.Date(1990, 1, 1+day, 0, 0, 0, 0, time.UTC), 200,
		"<!doctype html><p>"+strings.Join(lines, "\n<p>"), "Content-Type: text/html; charset=utf-8")
}

func (b *bench) caseOf(count int, record func(int) warctest.Record) string {
	dir := b.fresh("case")
	f, err := os.Create(b.path("pages.warc"))
	check(err)
	for i := range count {
		_, err = f.Write(record(i).Bytes())
		check(err)
	}
	check(f.Close())
	b.befund("import", b.path("pages.warc"), "--case", dir)
	return dir
}

func wordDiff(b *bench) {
	before := paragraphs(1, 1e6)
	similar := slices.Clone(before)
	for i := 0; i < len(similar); i += 20 {
		similar[i] = strings.Replace(similar[i], " ", " newly inserted ", 2)
	}
	for _, c := range []struct {
		name  string
		after []string
	}{{"similar", similar}, {"unrelated", paragraphs(2, 1e6)}} {
		from, to := strings.Join(before, "\n"), strings.Join(c.after, "\n")
		check(os.WriteFile(b.path("a.txt"), []byte(from), 0o644))
		check(os.WriteFile(b.path("b.txt"), []byte(to), 0o644))
		git := func() cost {
			cmd := exec.Command("git", "diff", "--no-index", "--word-diff", b.path("a.txt"), b.path("b.txt"))
			return timed(func() {
				// Git exits with 1 where the files differ.
				if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
					check(fmt.Errorf("git diff found no difference: %w", err))
				}
			})
		}
		const peer = "git diff --no-index --word-diff"
		b.compare("word diff of two "+c.name+" texts of 1 MB", peer, 3, func() cost { return timed(func() { diff.Text(from, to) }) }, git)
		dir := b.caseOf(2, func(i int) warctest.Record { return datedPage(400*i, [][]string{before, c.after}[i]) })
		b.compare("befund diff of the same as pages in a case", peer, 3,
			func() cost { return b.befund("diff", "shop.example/terms", "--from", "1990", "--case", dir) }, git)
	}
}

func versionHistory(b *bench) {
	lines := paragraphs(1, 20_000)
	dir := b.caseOf(10_000, func(i int) warctest.Record {
		return datedPage(i, append(slices.Clip(lines), fmt.Sprint("Price ", i/200)))
	})
	out, err := exec.Command(b.program, "changes", "shop.example/terms", "--case", dir, "--json").Output()
	check(err)
	_, read, _ := strings.Cut(string(out), `"bodies_read": `)
	read, _, _ = strings.Cut(read, ",")
	b.compare("changes over 10,000 captures of 20 kB with 50 versions (bodies read: "+read+")", "befund list of them", 3,
		func() cost { return b.befund("changes", "shop.example/terms", "--case", dir) },
		func() cost { return b.befund("list", "shop.example/terms", "--case", dir) })
}
