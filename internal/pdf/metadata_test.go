package pdf

import (
	"bytes"
	"slices"
	"testing"

	d "github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/pdftest"
	"github.com/befund/befund/internal/samples"
)

var properties = d.Properties{ReportID: "R0001", CaseID: `c<&">ü`, ChainHead: hashOf(0), Stamped: true}

func TestPropertiesReadBack(t *testing.T) {
	for _, want := range []d.Properties{properties, {}} {
		file, _ := render(t, &d.Document{Title: "</befund:Stamped>", Properties: want})
		if got, ok := ReadProperties(file); !ok || got != want {
			t.Errorf("got %+v, %v", got, ok)
		}
		saved := pdftest.Run(t, "qpdf", "--object-streams=generate", "--linearize", pdftest.Write(t, "f.pdf", file), "-")
		if got, ok := ReadProperties([]byte(saved)); !ok || got != want || !IsOurs([]byte(saved)) {
			t.Errorf("saved anew: got %+v, %v", got, ok)
		}
	}
}

func TestDamagedFileIsStillOurs(t *testing.T) {
	file, _ := render(t, &d.Document{Properties: properties})
	for i := range 3000 {
		changed := bytes.Clone(file)
		changed[i] ^= 0x21
		if !IsOurs(changed) || !IsOurs(changed[:3000]) || !IsOurs(slices.Delete(changed, i, i+1)) {
			t.Fatalf("not recognised with byte %d damaged", i)
		}
		if i >= len(header) && !IsOurs(file[:i]) {
			t.Fatalf("not recognised when cut at %d", i)
		}
	}
	if got, _ := ReadProperties(file[:1000]); got != properties {
		t.Errorf("the first 1000 bytes give %+v", got)
	}
}

func TestOtherFilesAreNotOurs(t *testing.T) {
	if IsOurs(nil) || IsOurs([]byte("%PDF-1.7\nbefund report "+namespace)) {
		t.Error("text is taken for ours")
	}
	ours, _ := render(t, &d.Document{Properties: properties})
	foreign := samples.Path(t, "tsa/document-timestamp.pdf")
	carrier := pdftest.Run(t, "qpdf", foreign, "--compress-streams=n", "--add-attachment", pdftest.Write(t, "f.pdf", ours), "--", "-")
	if !bytes.Contains([]byte(carrier), ours) || IsOurs([]byte(carrier)) {
		t.Error("a file with one of ours attached is taken for ours")
	}
}

func FuzzReadProperties(f *testing.F) {
	file, _ := render(f, &d.Document{Properties: properties})
	f.Add(file[:1000])
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, ok := ReadProperties(data); ok && !IsOurs(data) {
			t.Error("it has our properties, but is not ours")
		}
	})
}
