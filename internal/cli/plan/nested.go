package plan

import (
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// nest links each target that is another Balancer of the file to that one's world. The worlds are in the file's order.
func nest(file *manifest.File, worlds []*World) {
	type key struct{ namespace, name string }
	places := map[key]int{}
	for i, b := range file.Balancers {
		places[key{b.Namespace, b.Name}] = i
	}
	for i, b := range file.Balancers {
		cycle := validate.Cycle(b.Balancer, func(name string) *v1alpha1.Balancer {
			if place, held := places[key{b.Namespace, name}]; held {
				return file.Balancers[place].Balancer
			}
			return nil
		})
		if cycle != nil {
			worlds[i].Obstacle = "spec.targets: Balancers scale each other in a cycle: " + strings.Join(cycle, " -> ")
			continue
		}
		for j, t := range b.Spec.Targets {
			if place, held := places[key{b.Namespace, t.ScaleTargetRef.Name}]; held && spec.IsBalancer(t.ScaleTargetRef) {
				worlds[i].Nested = append(worlds[i].Nested, Nested{Target: j, World: worlds[place]})
			}
		}
	}
}
