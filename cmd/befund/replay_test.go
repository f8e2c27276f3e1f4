package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["replaying"], commands["replay-get"], commands["replay-display"] = whileReplaying, replayGet, replayDisplay
}

// replaying ARG... runs befund replay until it says on standard error that it is ready, and sets $VIEWER to the base
// that it printed as JSON. "replaying stop" interrupts it, expects exit code 0, and gives its output.
func whileReplaying(ts *testscript.TestScript, _ bool, args []string) {
	running := ts.Value(authorityKey{})
	if args[0] == "stop" {
		stop, _ := replayStops.Load(running)
		stop.(func())()
		return
	}
	cmd := exec.Command("befund", append([]string{"replay"}, args...)...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range strings.Fields("PATH HOME TMPDIR DISPLAY BEFUND_TSA BEFUND_TSA_ROOT BEFUND_CHROMIUM") {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	stdout, err := cmd.StdoutPipe()
	ts.Check(err)
	stderr, err := cmd.StderrPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	patience := time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Kill() })
	ts.Defer(func() { _, _ = patience.Stop(), cmd.Process.Kill() })
	var said bytes.Buffer
	out, lines := bufio.NewReader(stdout), bufio.NewReader(io.TeeReader(stderr, &said))
	for line := ""; !strings.Contains(line, "Open this address") && !strings.Contains(line, "browser is open"); {
		if line, err = lines.ReadString('\n'); err != nil {
			ts.Fatalf("befund replay ended: %s", &said)
		}
	}
	var first []byte
	if strings.Contains(said.String(), "Open this address") {
		var at struct{ Base string }
		first, _ = out.ReadBytes('\n')
		ts.Check(json.Unmarshal(first, &at))
		ts.Setenv("VIEWER", at.Base)
	}
	replayStops.Store(running, func() {
		ts.Check(cmd.Process.Signal(os.Interrupt))
		_, _ = io.Copy(ts.Stdout(), io.MultiReader(bytes.NewReader(first), out))
		_, _ = io.Copy(io.Discard, lines)
		_, _ = said.WriteTo(ts.Stderr())
		ts.Check(cmd.Wait())
	})
}

// replayStops holds the way to stop each script's viewer, by the script's authority.
var replayStops sync.Map

// replay-get PATH puts a page of $VIEWER on standard output.
func replayGet(ts *testscript.TestScript, _ bool, args []string) {
	response, err := http.Get(ts.Getenv("VIEWER") + args[0])
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}

// replay-display starts Xvfb as $DISPLAY.
func replayDisplay(ts *testscript.TestScript, _ bool, _ []string) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp")
	out, err := server.StdoutPipe()
	ts.Check(err)
	ts.Check(server.Start())
	ts.Defer(func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() })
	number, err := bufio.NewReader(out).ReadString('\n')
	ts.Check(err)
	ts.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
}
