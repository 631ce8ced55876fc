package target

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
)

var autoscalerCases = flag.String("autoscaler-cases", "testdata/autoscaler.yaml", "the states to compare with a FleetAutoscaler")

// autoscalerCase is one Fleet's state under one policy. The file says what the fields mean.
type autoscalerCase struct {
	Name                      string
	Policy                    string
	Buffer                    intstr.IntOrString
	Min, Max, Capacity, Count int64
	Servers                   []string
	Agones                    int64
	Differs                   *int64
}

// balancer follows the guide.
func (c autoscalerCase) balancer() *v1alpha1.Balancer {
	sizing := &v1alpha1.Sizing{Demand: v1alpha1.DemandAllocations, Spare: &c.Buffer, Reserved: v1alpha1.ReservedAsSpare, MinReplicas: &c.Min, MaxReplicas: &c.Max}
	if c.Policy != "Buffer" {
		sizing.Demand, sizing.Key = v1alpha1.Demand(c.Policy), "k"
		sizing.MinReplicas, sizing.MaxReplicas = new((c.Min+c.Capacity-1)/c.Capacity), new(c.Max/c.Capacity)
	}
	return &v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{Sizing: sizing, Targets: []v1alpha1.Target{{Name: "fleet"}}}}
}

func counted(count, capacity int64) string {
	values, _ := json.Marshal(strings.Split(strings.Repeat("x", int(count)), "")) // strings
	return fmt.Sprintf("counters: {k: {count: %d, capacity: %d}}, lists: {k: {values: %s, capacity: %[2]d}}", count, capacity, values)
}

func (c autoscalerCase) fleet(t *testing.T, key agones.Key) *Scalable {
	t.Helper()
	var servers []Member
	for _, line := range c.Servers {
		n, state, count, capacity := 0, "", c.Count, c.Capacity
		if read, err := fmt.Sscanf(line, "%d %s %d/%d", &n, &state, &count, &capacity); read < 2 {
			t.Fatalf("%s: %q: %v", c.Name, line, err)
		}
		u := parse(t, "status: {nodeName: a, state: "+state+", "+counted(count, capacity)+"}")
		server := trimGameServer(u)
		server.Tally = talliesAt(u, "status").of(key)
		servers = append(servers, slices.Repeat([]Member{server}, n)...)
	}
	existing, _ := count(servers)
	kept, _ := fleet.keep(parse(t, fmt.Sprintf("spec: {replicas: %d, template: {spec: {%s}}}", existing, counted(c.Count, c.Capacity))))
	kept.object.Template = kept.object.tallies.of(key)
	return &Scalable{Object: kept.object, Members: servers, Reading: fleet.interpret(kept.object, servers)}
}

func TestSameSizesAsAFleetAutoscaler(t *testing.T) {
	text, err := os.ReadFile(*autoscalerCases)
	var cases []autoscalerCase
	if err == nil {
		err = yaml.UnmarshalStrict(text, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		b := c.balancer()
		s, found := convert.Snapshot(b), c.fleet(t, spec.Key(b))
		s.Targets[0].Reading, s.Targets[0].Capacity = found.Reading, found.Capacity(s.Sizing)
		// No size removes an occupied server.
		want := max(c.Agones, found.Reading.Occupied)
		if c.Differs != nil {
			want = *c.Differs
		}
		if total := balancer.Decide(s, time.Time{}).Total; total != want {
			t.Errorf("%s: %d servers, want %d; Agones gives %d", c.Name, total, want, c.Agones)
		}
	}
}

// One of three Allocated servers for 100 players reports nonsense. The others are full, and the spare is 20%.
func TestOneGameServerCannotAskForMillions(t *testing.T) {
	for _, test := range []struct {
		name            string
		count, capacity int64
		most            *int64
		total           int64
	}{
		{"honest", 100, 100, nil, 4},
		{"a count above its capacity", 2e9, 100, nil, 4},
		{"the same under a maximum", 2e9, 100, new(int64(500)), 4},
		{"a capacity to match", 2e9, 2e9, nil, 6},
		{"a maximum is a bound of its own", 2e9, 2e9, new(int64(500)), 500},
	} {
		b := &v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{Targets: []v1alpha1.Target{{Name: "fleet"}}, Sizing: &v1alpha1.Sizing{
			Demand: v1alpha1.DemandCounter, Key: "k", Spare: new(intstr.FromString("20%")), MaxReplicas: test.most,
		}}}
		s, found := convert.Snapshot(b), autoscalerCase{Capacity: 100, Servers: []string{"3 Allocated 100/100"}}.fleet(t, spec.Key(b))
		found.Members[0].Tally = tally(map[string]any{"count": test.count, "capacity": test.capacity})
		s.Targets[0].Reading, s.Targets[0].Capacity = found.Reading, found.Capacity(s.Sizing)
		if total := balancer.Decide(s, time.Time{}).Total; total != test.total {
			t.Errorf("%s: %d servers, want %d", test.name, total, test.total)
		}
	}
}
