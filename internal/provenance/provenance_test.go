package provenance

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/recorder"
)

func ntpReply(nonce []byte, now time.Time) []byte {
	reply := append(append(make([]byte, 24), nonce...), make([]byte, 16)...)
	reply[0], reply[1] = 4<<3|4, 2
	binary.BigEndian.PutUint32(reply[32:], uint32(now.Unix()+2_208_988_800))
	copy(reply[40:], reply[32:40])
	return reply
}

func TestChecks(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/ip", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "192.0.2.7") })
	mux.HandleFunc("/rdap/domain/xn--bcher-kva.co.uk", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"objectClassName": "domain", "events": [{"eventAction": "registration", "eventDate": "2001-02-03T00:00:00Z"}],
			"entities": [{"roles": ["registrar"], "vcardArray": ["vcard", [["version", {}, "text", "4.0"], ["fn", {}, "text", "Example Registrar"]]]}]}`)
	})
	s := httptest.NewServer(mux)
	defer s.Close()
	clock, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer clock.Close()
	go func() {
		request := make([]byte, 48)
		if _, from, err := clock.ReadFrom(request); err == nil {
			_, _ = clock.WriteTo(ntpReply(request[40:], time.Now().Add(time.Hour)), from)
		}
	}()

	r, err := Run(t.Context(), Checks{s.URL + "/ip", s.URL + "/rdap/", clock.LocalAddr().String()}, recorder.Network{}, "https://www.bücher.co.uk:8/x")
	if err != nil || r.Failed > 0 {
		t.Fatal(r.Findings, err)
	}
	if r.Address.IP != "192.0.2.7" || r.Registration.Registrar != "Example Registrar" || (r.Clock.OffsetMS+30_000)/60_000 != 60 ||
		!strings.Contains(fmt.Sprint(r.Findings), "ms behind") {
		t.Error(r.Findings)
	}
	if r, _ = Run(t.Context(), Checks{Address: s.URL + "/none"}, recorder.Network{}, ""); r.Failed != 1 || r.Address != nil || len(r.Findings) != 1 {
		t.Errorf("%+v", r)
	}
}

func TestRegisteredDomain(t *testing.T) {
	for host, want := range map[string]string{"a.b.example.at": "example.at", "me.github.io": "github.io", "intranet": "intranet"} {
		if got := registered(host); got != want {
			t.Errorf("%s: %s", host, got)
		}
	}
}

func FuzzNTP(f *testing.F) {
	nonce, now := []byte("12345678"), time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)
	if c, ok := readNTP(ntpReply(nonce, now), nonce, now, now); !ok || c.OffsetMS != 0 {
		f.Errorf("after 2036: %+v", c)
	}
	f.Add(ntpReply([]byte("87654321"), now))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if _, ok := readNTP(reply, nonce, now, now); ok && !strings.Contains(string(reply), string(nonce)) {
			t.Error("a reply to another request was accepted")
		}
	})
}
