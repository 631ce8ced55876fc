package plan

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// nest links each target that is another Balancer of the file to that one's world. The worlds are in the file's order.
func nest(file *manifest.File, worlds []*World) {
	for i, b := range file.Balancers {
		siblings, places := map[string]*v1alpha1.Balancer{}, map[string]int{}
		for j, other := range file.Balancers {
			if other.Namespace == b.Namespace {
				siblings[other.Name], places[other.Name] = other.Balancer, j
			}
		}
		if cycle := validate.Cycle(b.Balancer, siblings); cycle != nil {
			worlds[i].Obstacle = validate.DescribeCycle(cycle)
			continue
		}
		for j, t := range b.Spec.Targets {
			if place, held := places[t.ScaleTargetRef.Name]; held && spec.IsBalancer(t.ScaleTargetRef) {
				worlds[i].Nested = append(worlds[i].Nested, Nested{Target: j, World: worlds[place]})
			}
		}
	}
}
