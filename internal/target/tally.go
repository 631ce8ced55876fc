package target

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/agones"
)

// defaultCapacity is what the schema of Agones gives a counter or a list that states none.
const defaultCapacity = 1000

// These bound what is kept of one game server.
const mostKeys, longestKey = 100, 253

// tallies has all of a game server's counters and lists, so that one watch serves every key. It is JSON, so that it can be compared.
type tallies string

func (t tallies) of(key agones.Key) Tally {
	if key.Name == "" {
		return Tally{}
	}
	var all map[string]Tally
	_ = json.Unmarshal([]byte(t), &all) // fails only if it is empty
	return all[key.Field()+"/"+key.Name]
}

// Template is what a Fleet's new game servers start with.
func Template(fleet *unstructured.Unstructured, key agones.Key) Tally {
	return templateTallies(fleet).of(key)
}

func templateTallies(fleet *unstructured.Unstructured) tallies {
	return talliesAt(fleet, "spec", "template", "spec")
}

func talliesAt(u *unstructured.Unstructured, path ...string) tallies {
	all := map[string]Tally{}
	for _, kind := range []string{"counters", "lists"} {
		field, _, _ := unstructured.NestedFieldNoCopy(u.Object, append(path, kind)...)
		named, _ := field.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(named)) {
			if fields, found := named[name].(map[string]any); found && len(name) <= longestKey && len(all) < mostKeys {
				all[kind+"/"+name] = tally(fields)
			}
		}
	}
	packed, _ := json.Marshal(all) // plain values
	return tallies(packed)
}

// tally takes no count for more than its capacity.
func tally(fields map[string]any) Tally {
	capacity, stated, _ := unstructured.NestedInt64(fields, "capacity")
	if !stated {
		capacity = defaultCapacity
	}
	count, _, _ := unstructured.NestedInt64(fields, "count")
	if values, isList := fields["values"].([]any); isList {
		count = int64(len(values))
	}
	capacity = max(capacity, 0)
	count = min(max(count, 0), capacity)
	return Tally{Found: true, Count: min(count, balancer.Unlimited), Free: min(capacity-count, balancer.Unlimited), Capacity: min(capacity, balancer.Unlimited)}
}
