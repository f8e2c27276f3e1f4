package syntax

import "testing"

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`(a\051\n\\)`, "<61 29 0A5c>", true},
		{"(a\\\nb\\0)", "<61620>", true},
		{"[1.50 0.00 /A#42]", "[1.5 0 /AB]", true},
		{"<< /A 1 0 R >>", "<< /A 1 1 R >>", false},
		{"<< /A 1 >>", "<< /A 1 /B 2 >>", false},
		{"(a)", "/a", false},
		{"true", "false", false},
		{"null", "[]", false},
	} {
		a, errA := (&parser{data: []byte(c.a)}).object(0)
		b, errB := (&parser{data: []byte(c.b)}).object(0)
		if errA != nil || errB != nil || Equal(a, b) != c.want || Equal(b, a) != c.want {
			t.Errorf("%s and %s: want %v (%v, %v)", c.a, c.b, c.want, errA, errB)
		}
	}
}
