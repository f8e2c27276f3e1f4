package main

import (
	"os"
	"syscall"
)

// peakMemory is that of the largest process in the tree, which is the browser's where one ran.
func peakMemory(p *os.ProcessState) int64 { return p.SysUsage().(*syscall.Rusage).Maxrss * 1024 }
