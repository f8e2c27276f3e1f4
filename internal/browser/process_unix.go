//go:build !windows

package browser

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// temporaryRoot must be short, since Chromium puts a socket there and a socket's path holds about 100 bytes.
func temporaryRoot() string {
	const longest = 36
	if root := os.TempDir(); len(root) <= longest {
		return root
	}
	return "/tmp"
}

// prepare gives the browser its pipes and a process group of its own, which also keeps Ctrl-C from reaching it before
// befund has saved what it can.
func prepare(cmd *exec.Cmd, in, out *os.File) error {
	cmd.ExtraFiles = []*os.File{in, out}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return nil
}

func killTree(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

// guard is a shell that cleans up if befund dies. It waits on a pipe that only befund holds open.
type guard struct {
	cmd      *exec.Cmd
	lifeline io.Closer
}

const guardScript = `read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2" || { sleep 1; rm -rf -- "$2"; }`

func startGuard(browser *os.Process, folder string) (*guard, error) {
	cmd := exec.Command("/bin/sh", "-c", guardScript, "befund-guard", strconv.Itoa(browser.Pid), folder)
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &guard{cmd, lifeline}, nil
}

func (g *guard) dismiss() {
	if g != nil {
		_ = g.cmd.Process.Kill()
		_ = g.lifeline.Close()
		_ = g.cmd.Wait()
	}
}
