package torture

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/capture"
)

// victimVariable makes the test program a befund that captures the URL in it, and then waits to be killed or dismissed.
const victimVariable = "BEFUND_TEST_VICTIM"

func runVictim() {
	b, err := browser.Start(context.Background(), browser.Options{})
	if err == nil {
		_, err = tryRecord(context.Background(), b, os.Getenv(victimVariable), capture.Options{})
	}
	fmt.Println(err)
	_, _ = os.Stdin.Read(make([]byte, 1))
	_ = b.Close()
	os.Exit(0)
}

// traces returns the files in a folder, and the processes whose command line names it.
func traces(folder string) []string {
	found, _ := filepath.Glob(folder + "/*")
	processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range processes {
		if line, _ := os.ReadFile(name); bytes.Contains(line, []byte(folder)) {
			found = append(found, name)
		}
	}
	return found
}

func TestNothingIsLeftBehind(t *testing.T) {
	if needBrowser(t); runtime.GOOS != "linux" {
		t.Skip("processes are looked for in /proc")
	}
	closeShared()
	for _, ending := range []string{"closed", "killed"} {
		t.Run(ending, func(t *testing.T) {
			folder, err := os.MkdirTemp("/tmp", "victim")
			check(t, err)
			defer os.RemoveAll(folder)
			victim := exec.Command(os.Args[0])
			victim.Env = append(os.Environ(), victimVariable+"="+serve(t, "Offer", nil).URL, "TMPDIR="+folder)
			in, err := victim.StdinPipe()
			check(t, err)
			out, err := victim.StdoutPipe()
			check(t, err)
			check(t, victim.Start())
			if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" || len(traces(folder)) < 3 {
				t.Errorf("the capture gave %q and the traces %v", line, traces(folder))
			}
			if ending == "killed" {
				check(t, victim.Process.Kill())
			}
			_ = in.Close()
			_ = victim.Wait()
			for deadline := time.Now().Add(time.Minute); len(traces(folder)) > 0; time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("left behind: %v", traces(folder))
				}
			}
		})
	}
}
