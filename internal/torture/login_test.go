package torture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/replay"
	"github.com/befund/befund/internal/secret"
	"github.com/befund/befund/internal/visit"
)

const (
	password = "tr0ub4dor&3"
	session  = "5e551014f00dfeed"
)

// shop has a login, and carelessly repeats the password and the session's cookie.
func shop(t *testing.T) string {
	t.Helper()
	return serve(t, `<form method=post action=/login><label>User <input name=user style="height:300px"></label>
		<label>Password: <input name=word type=password oninput="this.setAttribute('value', this.value)"></label>
		<select name=land aria-label=Country><option>DE<option>AT</select><button>Log in</button></form>`, map[string]http.HandlerFunc{
		"POST /login": func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("user") == "probe" && r.FormValue("word") == password {
				http.SetCookie(w, &http.Cookie{Name: "sid", Value: session})
			}
			http.Redirect(w, r, "/account?land="+r.FormValue("land"), http.StatusSeeOther)
		},
		"/account": func(w http.ResponseWriter, r *http.Request) {
			if c, err := r.Cookie("sid"); err != nil || c.Value != session {
				http.Error(w, "Who are you?", http.StatusForbidden)
				return
			}
			html(`<title>Account</title><a href=/invoice target=_blank style="position:fixed;inset:100px 0 0">Invoice</a>
				<p style="height:2000px;margin:0">Welcome, session `+session+`<div style="height:100px;background:#f00"></div>`)(w, r)
		},
		"/invoice": html("<title>Invoice</title>Total 49 €"),
	}).URL
}

func wantNoSecret(t *testing.T, what string, data []byte) {
	t.Helper()
	for _, s := range []string{"tr0ub4dor", session} {
		if bytes.Contains(data, []byte(s)) {
			t.Errorf("%s holds %s", what, s)
		}
	}
}

func unzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	r, err := gzip.NewReader(bytes.NewReader(data))
	check(t, err)
	plain, err := io.ReadAll(r)
	check(t, err)
	return plain
}

// wantSecretsKept checks all that may leave the case, and returns the masked copy.
func wantSecretsKept(t *testing.T, r recording) []byte {
	t.Helper()
	stored, err := json.Marshal(r.Visit)
	check(t, err)
	wantNoSecret(t, "the visit", stored)
	for _, a := range r.Artefacts {
		wantNoSecret(t, a.Name, a.Data)
	}
	var masked bytes.Buffer
	_, err = secret.MaskWARC(t.Context(), &masked, bytes.NewReader(r.warc), int64(len(r.warc)), r.Secrets)
	check(t, err)
	wantNoSecret(t, "the masked copy", unzipped(t, masked.Bytes()))
	wantText(t, string(unzipped(t, r.warc)), session)
	if !r.Credentials {
		t.Error("the visit does not say that credentials were used")
	}
	return masked.Bytes()
}

func steps(t *testing.T, text string) []capture.Step {
	t.Helper()
	list, err := capture.ReadSteps(strings.NewReader(text), func(string) string { return password })
	check(t, err)
	return list
}

func TestStepsLogInAndMarkPages(t *testing.T) {
	t.Parallel()
	site := shop(t)
	r := record(t, site, capture.Options{Steps: steps(t, "type User probe\ntype Password "+password+
		"\nselect Country AT\nmark form\nclick Log in\nwait Welcome\nmark account\nclick a[target]\nmark invoice")})
	if r.Partial || len(r.Views) != 4 {
		t.Fatal(summary(r.Visit))
	}
	account := r.Views[2]
	wantText(t, actionLog(r.Actions[:account.After]), "Typed “probe” into the field “User”", "Typed a secret into the field “Password:”",
		"Chose “AT”", "Clicked “Log in”", "The window went to "+site+"/account?land=AT")
	wantText(t, r.TextOf(account.Stage), "Welcome, session "+secret.Mask)
	wantText(t, r.Text(), "Total 49 €")
	if account.Label != "account" || request(t, r.Visit, "/login").BodySHA256 != "" {
		t.Errorf("%+v %+v", account, request(t, r.Visit, "/login"))
	}
	masked := filed(t, wantSecretsKept(t, r))
	wantText(t, render(t, masked, firstCapture(t, masked, account.RootURL), replay.Options{}).Text(), "Welcome")
}

func TestFailedStepStopsTheRest(t *testing.T) {
	t.Parallel()
	s := serve(t, `<button>Buy</button><div style="position:fixed;inset:0">Newsletter</div>`, nil)
	r := record(t, s.URL, capture.Options{Steps: steps(t, "# order\nclick Buy\nmark")})
	if !r.Partial || len(r.Views) != 1 {
		t.Fatal(summary(r.Visit))
	}
	wantText(t, r.Warnings[0].String(), "line 2", "covered by “Newsletter”")
}

func TestLoadedCookies(t *testing.T) {
	t.Parallel()
	cookies, _, err := capture.ReadCookies(strings.NewReader("#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t"+session), time.Now())
	check(t, err)
	r := record(t, shop(t)+"/account", capture.Options{Cookies: cookies})
	wantText(t, r.Text(), "Welcome")
	wantSecretsKept(t, r)
}

func TestPasswordInTheAddress(t *testing.T) {
	t.Parallel()
	s := serve(t, "", map[string]http.HandlerFunc{"/": func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: session})
		html("Intranet")(w, r)
	}})
	r := record(t, strings.Replace(s.URL, "//", "//"+url.UserPassword("probe", password).String()+"@", 1)+"/", capture.Options{})
	if r.Text() != "Intranet" || r.Status != http.StatusOK || r.URL != s.URL+"/" {
		t.Error(r.URL, summary(r.Visit))
	}
	wantSecretsKept(t, r)
}

// virtualScreen starts an X server of the test's own and points DISPLAY at it.
func virtualScreen(t *testing.T) {
	t.Helper()
	for _, program := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is not installed")
		}
	}
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp")
	out, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	number, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	t.Setenv("WAYLAND_DISPLAY", "")
}

func TestInteractiveCapture(t *testing.T) {
	needBrowser(t)
	virtualScreen(t)
	closeShared()
	b, err := browser.Start(t.Context(), browser.Options{Visible: true})
	check(t, err)
	defer b.Close()

	// The examiner has a real keyboard and mouse, and acts when the screen shows that it is time.
	examiner := func(args ...string) {
		if out, err := exec.Command("xdotool", args...).CombinedOutput(); err != nil {
			t.Errorf("xdotool: %v: %s", err, out)
		}
	}
	site, marks := shop(t), make(chan string, 1)
	r, err := tryRecord(t.Context(), b, site, capture.Options{
		Timeout: 2 * time.Minute,
		Progress: func(a visit.Action) {
			if a.Kind == "arrive" && strings.Contains(a.Detail.String(), "/account") {
				marks <- "account"
			}
		},
		Interactive: &capture.Interactive{Marks: marks, Viewed: func(v visit.View) {
			switch v.Stage {
			case visit.First:
				examiner("mousemove", "120", "250", "click", "1", "type", "probe\t"+password+"\n")
			case "mark-1":
				examiner("key", "F8")
			case "mark-2":
				examiner("key", "ctrl+w")
			}
		}},
	})
	check(t, err)
	if r.Partial || len(r.Views) != 3 || !r.Environment.Visible {
		t.Fatal(summary(r.Visit))
	}
	wantText(t, actionLog(r.Actions[:r.Views[1].After]), "examiner: Clicked", "examiner: Typed into the field “User”",
		"examiner: Typed a secret", "examiner: Pressed the key “enter”", "/account", "examiner: Marked the page as number 1")
	wantText(t, r.TextOf("mark-2"), "Welcome")
	if colourAt(decode(t, r.Of("mark-1", visit.Screenshot)[0]), 100, 2050) != "#ff0000" || r.Views[1].Label != "account" {
		t.Errorf("%+v", r.Views)
	}
	wantSecretsKept(t, r)

	// The same window serves for browsing the records, sealed off from the site.
	held, done := filed(t, r.warc), make(chan string)
	close(done)
	sealed, err := replay.Render(t.Context(), b, held, firstCapture(t, held, r.RootURL), replay.Options{Interactive: &capture.Interactive{Marks: done}})
	check(t, err)
	wantText(t, sealed.Text(), "Welcome")
}
