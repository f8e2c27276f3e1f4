package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["members"], commands["holders"] = serveMembers, listHolders }

// members serves a site with a login as $SITE. Its password is $PASSWORD, and its session cookie $SESSION.
func serveMembers(ts *testscript.TestScript, _ bool, _ []string) {
	const password, session = "correct-horse-battery", "9f8e7d6c5b4a39281706"
	page := func(w http.ResponseWriter, body string) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<!doctype html>"+body)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		page(w, `<title>Sign in</title><img src=/door.svg><p>Language `+r.Header.Get("Accept-Language")[:2]+
			`<form method=post action=/login><label>Password <input type=password name=p></label><button>Enter</button></form>`)
	})
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("p") == password {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: session})
		}
		http.Redirect(w, r, "/account", http.StatusSeeOther)
	})
	mux.HandleFunc("GET /account", func(w http.ResponseWriter, r *http.Request) {
		if c, err := r.Cookie("sid"); err != nil || c.Value != session {
			http.Error(w, "Sign in first", http.StatusForbidden)
			return
		}
		page(w, `<title>Account</title><p>Your balance is 12 euros.<img src="/card.svg?s=`+session+`">`)
	})
	for _, name := range []string{"/door.svg", "/card.svg"} {
		mux.HandleFunc(name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "image/svg+xml")
			fmt.Fprint(w, `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`)
		})
	}
	server := httptest.NewServer(mux)
	ts.Defer(server.Close)
	ts.Setenv("SITE", server.URL)
	ts.Setenv("PASSWORD", password)
	ts.Setenv("SESSION", session)
}

// holders DIR TEXT prints the files under DIR that hold TEXT, gzipped or not.
func listHolders(ts *testscript.TestScript, _ bool, args []string) {
	var names []string
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		if r, notGzip := gzip.NewReader(bytes.NewReader(data)); err == nil && notGzip == nil {
			data, err = io.ReadAll(r)
		}
		if bytes.Contains(data, []byte(args[1])) {
			names = append(names, d.Name())
		}
		return err
	}))
	_, err := fmt.Fprintln(ts.Stdout(), strings.Join(names, " "))
	ts.Check(err)
}
