package printable

import "testing"

func TestClip(t *testing.T) {
	for text, want := range map[string]string{
		"0123456789":      "0123456789",
		"0123456789a":     "0123456...",
		"a\x1b[2J\nb":     "a [2J b",
		"012345äöü":       "012345...",
		"right\u202eleft": "right left",
	} {
		if got := Clip(text, 10); got != want {
			t.Errorf("Clip(%q) = %q, want %q", text, got, want)
		}
	}
}
