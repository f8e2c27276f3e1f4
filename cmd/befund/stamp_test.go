package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ocsp"

	"github.com/befund/befund/internal/testtsa"
	"github.com/befund/befund/internal/trustlist/listtest"
)

func init() {
	commands["authority"], commands["guarded-tsa"], commands["trusted-lists"], commands["append-file"] = ownAuthority, guardedAuthority, trustedLists, appendFile
}

func currentAuthority(ts *testscript.TestScript) *testtsa.Server {
	return ts.Value(authorityKey{}).(*testtsa.Server)
}

// authority start DAYS replaces the script's authority by one with revocation data, whose certificates last that long.
// authority revoke and authority silent change it. authority asked STAMPS INQUIRIES checks what it has been asked.
func ownAuthority(ts *testscript.TestScript, _ bool, args []string) {
	server, _ := ownAuthorities.Load(ts)
	switch args[0] {
	case "start":
		days, err := strconv.Atoi(args[1])
		ts.Check(err)
		dir, err := os.MkdirTemp(ts.Getenv("HOME"), "")
		ts.Check(err)
		started, err := testtsa.NewWith(dir, testtsa.Options{Revocation: true, Expires: time.Now().AddDate(0, 0, days)})
		ts.Check(err)
		ts.Defer(started.Close)
		ownAuthorities.Store(ts, started)
		ts.Setenv("BEFUND_TSA", started.URL)
		ts.Setenv("BEFUND_TSA_ROOT", ts.Getenv("BEFUND_TSA_ROOT")+string(os.PathListSeparator)+started.RootFile)
	case "revoke":
		server.(*testtsa.Server).Revoke(ocsp.KeyCompromise)
	case "silent":
		server.(*testtsa.Server).SetSilent(true)
	default:
		if s := server.(*testtsa.Server); strconv.Itoa(s.Requests()) != args[1] || strconv.Itoa(s.Inquiries()) != args[2] {
			ts.Fatalf("asked for %d stamps and %d times for revocation data", s.Requests(), s.Inquiries())
		}
	}
}

var ownAuthorities sync.Map

// guarded-tsa CERT serves the script's authority at $GUARDED over HTTPS, to the holder of that certificate who is
// also the user "expert" with the password "s3cret/@".
func guardedAuthority(ts *testscript.TestScript, _ bool, args []string) {
	authority := currentAuthority(ts)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "expert" || password != "s3cret/@" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		authority.ServeHTTP(w, r)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM([]byte(ts.ReadFile(args[0])))
	server.StartTLS()
	ts.Defer(server.Close)
	ts.Check(os.WriteFile(ts.MkAbs("server.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644))
	ts.Setenv("SSL_CERT_FILE", ts.MkAbs("server.pem"))
	ts.Setenv("GUARDED", server.Listener.Addr().String())
}

// trusted-lists writes eu.xml, signed by commission.pem, and at.xml, which grants the script's authority. The list of
// lists also points to a German list that is not there. $SITE must serve the working folder.
func trustedLists(ts *testscript.TestScript, _ bool, _ []string) {
	commission, err := listtest.NewOperator(ts.MkAbs("."), "commission", "rsa")
	ts.Check(err)
	austria, err := listtest.NewOperator(ts.MkAbs("."), "austria", "ec")
	ts.Check(err)
	write := func(name string, signer *listtest.Operator, territory string, entries ...string) {
		data, err := signer.Sign(listtest.List{Territory: territory, Entries: entries})
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name), data, 0o644))
	}
	site := ts.Getenv("SITE")
	write("eu.xml", commission, "EU", listtest.Pointer("AT", site+"/at.xml", austria.Certificate), listtest.Pointer("DE", site+"/de.xml", austria.Certificate))
	write("at.xml", austria, "AT", listtest.Service(currentAuthority(ts).Chain()[0], listtest.State{Kind: "TSA/QTST", Status: "granted", Since: time.Now().AddDate(-1, 0, 0)}))
}

// append-file FILE TEXT adds to a file.
func appendFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+args[1]), 0o644))
}
