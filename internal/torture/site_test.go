package torture

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/font/gofont/gomono"
)

const siteFolder = "../../testdata/torture"

// site is the torture site on two origins.
type site struct {
	url, other string

	mu    sync.Mutex
	asked []string
}

func startSite(t *testing.T) *site {
	t.Helper()
	s, mux := new(site), http.NewServeMux()
	mux.HandleFunc("/", s.file)
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.FormValue("say")) })
	mux.HandleFunc("/jsonp", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, "%s('Padded')", r.FormValue("callback"))
	})
	mux.HandleFunc("/graphql", graphql)
	mux.HandleFunc("/socket", socket)
	mux.HandleFunc("/stream", eventStream)
	mux.HandleFunc("/packed/{coding}", packed)
	mux.HandleFunc("/cookiewall", cookieWall)
	logged := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.asked = append(s.asked, "http://"+r.Host+r.RequestURI)
		s.mu.Unlock()
		mux.ServeHTTP(w, r)
	})
	first, second := httptest.NewServer(logged), httptest.NewServer(logged)
	t.Cleanup(first.Close)
	t.Cleanup(second.Close)
	s.url, s.other = first.URL, strings.Replace(second.URL, "127.0.0.1", "localhost", 1)
	return s
}

// take returns the URLs asked for since the last call.
func (s *site) take() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := s.asked
	s.asked = nil
	return asked
}

func (s *site) file(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path
	if strings.HasSuffix(name, "/") {
		name += "index.html"
	}
	body := madeUp(name)
	if body == nil {
		data, err := os.ReadFile(siteFolder + "/site" + name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		body = bytes.ReplaceAll(data, []byte("{{other}}"), []byte(s.other))
	}
	kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";")
	if kind == "" {
		kind = "application/octet-stream"
	}
	w.Header().Set("Content-Type", kind)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

// madeUp returns a file of the kind that the name asks for, or nil.
func madeUp(name string) []byte {
	var out bytes.Buffer
	switch sum := sha1.Sum([]byte(name)); path.Ext(name) {
	case ".png":
		_ = png.Encode(&out, image.NewPaletted(image.Rect(0, 0, 64, 64), color.Palette{color.RGBA{sum[0], sum[1], sum[2], 255}}))
	case ".ttf":
		return gomono.TTF
	case ".bin":
		return bytes.Repeat(sum[:], 100_000)
	case ".wav":
		const samples = 2_000_000
		for _, field := range []any{
			[]byte("RIFF"), uint32(36 + samples), []byte("WAVEfmt "), uint32(16), uint16(1), uint16(1), uint32(8000), uint32(8000),
			uint16(1), uint16(8), []byte("data"), uint32(samples), make([]byte, samples),
		} {
			_ = binary.Write(&out, binary.LittleEndian, field)
		}
	case ".pdf":
		return redPDF()
	default:
		return nil
	}
	return out.Bytes()
}

// redPDF has one page, filled with red.
func redPDF() []byte {
	const content = "1 0 0 rg 0 0 600 800 re f"
	file, table := "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
	for i, object := range []string{
		"<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content),
	} {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%s%strailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", file, table, len(file))
}

func graphql(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
	var call struct{ Query string }
	_ = json.NewDecoder(r.Body).Decode(&call)
	fmt.Fprintf(w, `{"data": %q}`, strings.ToUpper(strings.Trim(call.Query, "{}")))
}

// socket answers one short text message.
func socket(w http.ResponseWriter, r *http.Request) {
	conn, in, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	accept := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
		base64.StdEncoding.EncodeToString(accept[:]))
	var head [6]byte
	_, _ = io.ReadFull(in, head[:])
	message := make([]byte, head[1]&0x7f)
	_, _ = io.ReadFull(in, message)
	for i := range message {
		message[i] ^= head[2+i%4]
	}
	reply := "Socket says " + string(message)
	_, _ = conn.Write(append([]byte{0x81, byte(len(reply))}, reply...))
	_, _ = io.Copy(io.Discard, in)
}

func eventStream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, "data: tick1\n\ndata: tick2\n\n")
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func packed(w http.ResponseWriter, r *http.Request) {
	coding := r.PathValue("coding")
	w.Header().Set("Content-Encoding", coding)
	_ = http.NewResponseController(w).Flush()
	var packer io.WriteCloser = gzip.NewWriter(w)
	switch coding {
	case "br":
		packer = brotli.NewWriter(w)
	case "zstd":
		packer, _ = zstd.NewWriter(w)
	}
	_, _ = io.WriteString(packer, coding)
	_ = packer.Close()
}

func cookieWall(w http.ResponseWriter, r *http.Request) {
	if _, err := r.Cookie("seen"); err != nil {
		http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
		http.Redirect(w, r, "/cookiewall", http.StatusFound)
		return
	}
	html("<p>Cookie came back")(w, r)
}
