package finding

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/befund/befund/internal/visit"
)

func TestShareEqualsACountOfPixels(t *testing.T) {
	random, page := rand.New(rand.NewPCG(1, 2)), image.Rect(0, 0, 40, 50)
	for range 300 {
		var boxes []visit.Box
		covered := map[image.Point]bool{}
		for range random.IntN(8) {
			r := image.Rect(random.IntN(60)-10, random.IntN(70)-10, random.IntN(60)-10, random.IntN(70)-10)
			boxes, r = append(boxes, visit.Box{Rectangle: r}), r.Intersect(page)
			for i := range r.Dx() * r.Dy() {
				covered[r.Min.Add(image.Pt(i%r.Dx(), i/r.Dx()))] = true
			}
		}
		if got, want := share(boxes, page), float64(len(covered))/2000; math.Abs(got-want) > 1e-9 {
			t.Fatalf("%v cover %g, want %g", boxes, got, want)
		}
	}
}

func TestPercentKeepsAllAndNothingApart(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 0.0001: "less than 1%", 0.254: "25%", 0.999: "99%", 1: "100%"} {
		if got := Percent(share).String(); got != want {
			t.Errorf("%g is %q, want %q", share, got, want)
		}
	}
}
