package provider

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualHasEachProvider(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/clouds.md")
	if err != nil {
		t.Fatal(err)
	}
	karpenter, err := os.ReadFile("../../docs/reference/karpenter.md")
	if err != nil {
		t.Fatal(err)
	}
	page = append(page, karpenter...)
	for _, p := range All {
		_, rest, _ := strings.Cut(string(page), "| `"+p.Name+"`")
		row, _, _ := strings.Cut(rest, "\n")
		notice := "| None |"
		if p.Notice > 0 {
			notice = fmt.Sprintf("| %.0f s |", p.Notice.Seconds())
		}
		for _, fact := range []string{p.Spot.Key, p.Spot.Value, p.OnDemand.Key, p.OnDemand.Value, p.Reserved, notice} {
			if !strings.Contains(row, fact) {
				t.Errorf("the row of %s lacks %q", p.Name, fact)
			}
		}
		for _, l := range p.AlsoReclaimed {
			if !strings.Contains(string(page), l.Key+": ") {
				t.Errorf("the page lacks %s", l.Key)
			}
		}
	}
}
