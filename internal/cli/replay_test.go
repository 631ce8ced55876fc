package cli

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/evenkeel/evenkeel/internal/cli/replay"
)

const replayed = `
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  targets:
  - {name: spot, price: "0.5", scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: spot}}
  - {name: on-demand, price: "2", scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: on-demand}}
  evacuation: {}
  policy: {policyName: cheapest}
`

// replayOf runs the command on a folder with one file.
func replayOf(t *testing.T, manifest, name, text string, flags ...string) (result replay.Result, failure string) {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out, complaints strings.Builder
	args := append([]string{program, "replay", "-f", "-", "--trace", folder, "-o", "json"}, flags...)
	if Run(t.Context(), args, genericiooptions.IOStreams{In: strings.NewReader(manifest), Out: &out, ErrOut: &complaints}) != 0 {
		return result, complaints.String()
	}
	if err := json.Unmarshal([]byte(out.String()), &result); err != nil {
		t.Fatal(err)
	}
	return result, ""
}

// lostHalfway is an hour in which spot goes after 30 minutes.
const lostHalfway = `{"metadata": {"gap_seconds": 1800}, "data": [5, 0]}`

func TestReplayScores(t *testing.T) {
	// 116 ticks are scored, and 56 of those are on spot at a quarter of the price. The loss is seen a tick late, and a start takes 4.
	for notice, want := range map[string]struct {
		full, cost float64
		shortfalls int64
	}{"0s": {111.0 / 116, (56.0/4 + 59) / 116, 1}, "2m": {1, (56.0/4 + 64) / 116, 0}} {
		r, failure := replayOf(t, replayed, "spot.json", lostHalfway, "--notice", notice)
		if math.Abs(r.FullPercent-100*want.full)+math.Abs(r.CostPercent-100*want.cost) > 1e-9 || r.Shortfalls != want.shortfalls {
			t.Errorf("with a notice of %s, want %+v, have %+v %s", notice, want, r, failure)
		}
	}
}

func TestReplayReadsAHistoryAsPeopleSaveIt(t *testing.T) {
	want, _ := replayOf(t, replayed, "spot.json", lostHalfway)
	for name, text := range map[string]string{
		"spot.json":    "\ufeff{\"data\": [\r\n 5.0,\r\n 0\r\n], \"metadata\": {\"gap_seconds\": 1800.0, \"type\": \"m7\"}}",
		"plain.csv":    "0,spot,5\n1800,spot,0",
		"reversed.CSV": "2024-03-01T10:30:00Z,spot,0\n2024-03-01T11:00:00+01:00,spot,5\n",
		"postgres.csv": "2024-03-01 11:00:00+01,spot,5\n2024-03-01T05:00:00.000-0530,spot,0\n",
		"mac.csv":      "time,target,capacity\r0,spot,5\r1800,spot,0\r",
		"excel.csv":    "\ufeffSpot capacity, March;;\r\n\r\nCapacity;Note;Target;Time\r\n5;\"a;b\";spot;2024-03-01 10:00\r\n0;;\"spot\";2024-03-01 10:30\r\n;;;\r\n",
		"titled.csv":   "sep=;\n2024-03-01 10:00:00;spot;5\n2024-03-01 10:30:00;spot;0\n",
		"grafana.csv":  "Time\tzone\tcapacity\n1709287200000\tspot\t5\n1709289000000\tspot\t0\n1709289000000\tspot\t0\n",
		"utf16.csv":    "\xff\xfe" + strings.Join(strings.Split("0,spot,5\n1800,spot,0\n", ""), "\x00") + "\x00",
	} {
		if have, failure := replayOf(t, replayed, name, text); fmt.Sprint(have) != fmt.Sprint(want) {
			t.Errorf("%s: want %+v, have %+v %s", name, want, have, failure)
		}
	}
}

func TestReplayNamesWhatIsWrong(t *testing.T) {
	const head = "{\"metadata\": {\"gap_seconds\": 300},\n"
	for _, c := range []struct{ name, text, want string }{
		{"spot.json", head + "\"data\": [1,\n2,\n-3]}", `spot.json: line 4: data[2]: the capacity must be a whole number from 0 to 2147483647, not "-3"`},
		{"spot.json", head + "\"data\": [1,\nnull]}", "line 3: data[1]"},
		{"spot.json", head + "\"data\": [1,\n2,]}", "line 3: invalid character"},
		{"spot.json", head + "\"data\": []}", "line 2: data[0]"},
		{"spot.json", head + "\"date\": [1]}", "data must be a list"},
		{"spot.json", `{"data": [1]}`, "line 1: metadata.gap_seconds"},
		{"spot.json", "\n[1, 2]", "line 2: want {"},
		{"spot.json", `{"metadata": {"gap_seconds": 3e8}, "data": [1, 1]}`, "limit of 10 years"},
		{"spot.json", `{"metadata": {"gap_seconds": 60}, "data": [1]}`, "no longer than a start"},
		{"sopt.json", lostHalfway, "none of its targets has a name of the history's: sopt"},
		{"notes.txt", "", "no file that ends in .json or .csv"},
		{"a.csv", "", "line 1: want the columns"},
		{"a.csv", "time,target,capacity\n", "no row follows"},
		{"a.csv", "time,target,capacity\n0,spot,1\n60,spot,1.5\n", "a.csv: line 3: the capacity"},
		{"a.csv", "time,target,capacity\n0,spot,1\n60,spot\n", "line 3: want a time, a target and a capacity"},
		{"a.csv", "03/04/2024 10:00,spot,1\n", "line 1: the time \"03/04/2024 10:00\" may have the day or the month first"},
		{"a.csv", "0,spot,x\n60,spot,1\n", "line 1: the capacity"},
		{"a.csv", "0,spot,1\nNaN,spot,1\n", "line 2: the time must be"},
		{"a.csv", "0,spot,1\n600,spot,1\n0,spot,2\n", "line 3: line 1 gives \"spot\" another capacity"},
		{"a.csv", "0,spot,1\n2024-01-01,spot,1\n", "line 2: it is past the limit"},
		{"a.csv", "0,spot,1\n", "has no length"},
	} {
		if _, failure := replayOf(t, replayed, c.name, c.text); !strings.Contains(failure, c.want) {
			t.Errorf("%q: want %q, have %q", c.text, c.want, failure)
		}
	}
	for want, edit := range map[string][2]string{
		"it has no demand":               {"replicas: 2", ""},
		"every target needs a price":     {`price: "2", `, ""},
		"spec.targets[0].price: Invalid": {`"0.5"`, `"$0.5"`},
		"cheapest takes no groups":       {"cheapest}", "cheapest, groups: [{name: g, policyName: priority, priorities: {targetOrder: [spot]}}]}"},
	} {
		if _, failure := replayOf(t, strings.Replace(replayed, edit[0], edit[1], 1), "spot.json", lostHalfway); !strings.Contains(failure, want) {
			t.Errorf("want %q, have %q", want, failure)
		}
	}
}

func TestReplayKeepsANameAsTextInItsPlot(t *testing.T) {
	const name = `<script>&"'`
	path := filepath.Join(t.TempDir(), "plot.svg")
	if _, failure := replayOf(t, strings.Replace(replayed, "name: on-demand, price", fmt.Sprintf("name: %q, price", name+"\x01"), 1), "spot.json", lostHalfway, "--svg", path); failure != "" {
		t.Fatal(failure)
	}
	picture, err := os.ReadFile(path)
	var text strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(string(picture))); err == nil; {
		var token xml.Token
		token, err = decoder.Token()
		if data, is := token.(xml.CharData); is {
			text.Write(data)
		}
	}
	// The shortfall begins in the middle column.
	if !errors.Is(err, io.EOF) || !strings.Contains(text.String(), name) || !strings.Contains(string(picture), `"M0 0M450.5`) {
		t.Errorf("%v:\n%s", err, picture)
	}
}
