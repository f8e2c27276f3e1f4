package pdftext

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/befund/befund/internal/words"
)

const (
	// memoryPages of 64 KiB make 768 MiB for one file.
	memoryPages = 12_288
	// patience is the last resort against a file that keeps PDFium busy within all other limits.
	patience = 5 * time.Minute
	// interpreting is how long a process interprets PDFium before compiling it pays.
	interpreting = 4 * time.Second
)

// engine runs PDFium in one of two ways, which give the same text. Interpreted, it starts in under a second.
// Compiled, it is fifteen times as fast, but takes several seconds to start unless the user's cache has the code.
type engine struct {
	interpreted, compiled func() (*machine, error)

	mu sync.Mutex
	// left is the time that may still be spent interpreting.
	left   time.Duration
	warmed sync.Once
}

var shared = &engine{
	interpreted: sync.OnceValues(func() (*machine, error) { return load(wazero.NewRuntimeConfigInterpreter()) }),
	compiled:    sync.OnceValues(compile),
	left:        interpreting,
}

func (e *engine) read(ctx context.Context, data []byte) (*Document, error) {
	e.warmed.Do(func() {
		if code, _ := filepath.Glob(filepath.Join(cacheDir(), "*", "*")); cacheDir() != "" && len(code) > 0 {
			e.spend(interpreting)
		}
	})
	if left := e.spend(0); left > 0 {
		m, err := e.interpreted()
		if err != nil {
			return nil, err
		}
		start := time.Now()
		d, err := m.read(ctx, data, left)
		if e.spend(time.Since(start)); d != nil || err != nil {
			return d, err
		}
	}
	m, err := e.compiled()
	if err != nil {
		return nil, err
	}
	d, err := m.read(ctx, data, patience)
	if d == nil && err == nil {
		d = &Document{Outcome: OverLimit, Fault: words.New("pdftext.too_slow", words.Span("limit", patience))}
	}
	return d, err
}

func (e *engine) spend(d time.Duration) (left time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.left -= d
	return e.left
}

func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "befund", "pdfium")
}

// compile does without the cache where that cannot be written or is spoilt.
func compile() (*machine, error) {
	if dir := cacheDir(); dir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			if m, err := load(wazero.NewRuntimeConfig().WithCompilationCache(cache)); err == nil {
				return m, nil
			}
			_ = os.RemoveAll(dir)
		}
	}
	return load(wazero.NewRuntimeConfig())
}

// machine gives each file a PDFium of its own, so that no file can affect the reading of another.
type machine struct{ pool pdfium.Pool }

func load(config wazero.RuntimeConfig) (*machine, error) {
	pool, err := webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: min(4, runtime.GOMAXPROCS(0)),
		// Without a file system of its own, PDFium would be given the machine's, and would use its fonts.
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: config.WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(memoryPages).WithCloseOnContextDone(true),
	})
	if err != nil {
		return nil, words.Error("pdftext.no_reader", words.Cause(err))
	}
	return &machine{pool}, nil
}

// read returns neither a document nor an error if the time runs out.
func (m *machine) read(ctx context.Context, data []byte, limit time.Duration) (*Document, error) {
	instance, err := m.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, words.Error("pdftext.no_reader", words.Cause(err))
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	done := make(chan *Document, 1)
	go func() { done <- extract(instance, data) }()
	select {
	case d := <-done:
		_ = instance.Kill()
		return d, ctx.Err()
	case <-limited.Done():
		_ = instance.Kill()
		<-done
		return nil, ctx.Err()
	}
}
