package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/befund/befund/internal/testtsa"
)

// bench is what one benchmark has to work with.
type bench struct {
	program   string
	rounds    int
	dir       string
	authority *testtsa.Server
}

// path returns a name in the benchmark's own folder.
func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// fresh returns a name under which nothing lies.
func (b *bench) fresh(name string) string {
	check(os.RemoveAll(b.path(name)))
	return b.path(name)
}

// cost is what one run took. Memory is the peak of the resident set in bytes, or 0 where it is not known.
type cost struct {
	time   time.Duration
	memory int64
}

// befund runs the program with the loopback authority.
func (b *bench) befund(args ...string) cost {
	return b.command(b.program, append(args, "--tsa", b.authority.URL, "--tsa-root", b.authority.RootFile)...)
}

// command runs a program that must succeed, and discards its output.
func (b *bench) command(name string, args ...string) cost {
	cmd := exec.Command(name, args...)
	var complaints bytes.Buffer
	cmd.Dir, cmd.Stderr = b.dir, &complaints
	began := time.Now()
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s %v: %w\n%s", name, args, err, &complaints))
	}
	return cost{time.Since(began), peakMemory(cmd.ProcessState)}
}

// timed measures work done in this process.
func timed(work func()) cost {
	began := time.Now()
	work()
	return cost{time: time.Since(began)}
}

// compare runs both sides in turn, so that a change of load meets both, and prints the ratio of their medians.
func (b *bench) compare(what, peerName string, limit float64, ours, peer func() cost) {
	var a, p []time.Duration
	var memory int64
	for range b.rounds {
		p = append(p, peer().time)
		c := ours()
		a, memory = append(a, c.time), max(memory, c.memory)
	}
	slices.Sort(a)
	slices.Sort(p)
	own, other := a[len(a)/2].Seconds(), p[len(p)/2].Seconds()
	verdict := "met"
	if own/other > limit {
		verdict = "MISSED"
	}
	fmt.Printf("%s\n    %.3f s beside %.3f s for %s: ratio %.2f (target %g, %s)", what, own, other, peerName, own/other, limit, verdict)
	if memory > 0 {
		fmt.Printf("; peak memory %d MB", memory/1e6)
	}
	fmt.Println()
}
