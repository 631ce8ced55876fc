package pools_test

import (
	"context"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

// autoscaler is what a world's node autoscaler says of the pods that have no node. It launches none: the upsets do that.
type autoscaler int

const (
	absent autoscaler = iota
	// The cluster autoscaler says nothing, is at its maximum, is backing off, or is backing off and has promised half of the pods a node.
	mute
	atMaximum
	backingOff
	halfHearted
	// karpenter says nothing, and marks the nodes that are reclaimed.
	karpenter
	autoscalers
)

func (w *world) Supply(context.Context) nodes.Supply {
	return nodes.Supply{ClusterAutoscaler: w.autoscaler != absent && w.autoscaler != karpenter}
}

func (w *world) Words(_ context.Context, workload *pool.Workload) (words []target.Word, _ error) {
	if !slices.Contains([]autoscaler{atMaximum, backingOff, halfHearted}, w.autoscaler) {
		return nil, nil
	}
	for _, p := range workload.Pods {
		if p.Unschedulable == 0 || p.Standby != "" && p.Span != "" {
			continue
		}
		word := target.Word{About: p.UID, By: target.ClusterAutoscaler}
		if w.autoscaler != halfHearted || p.Name[len(p.Name)-1]%2 == 0 {
			word.Refusal, word.BackedOff = v1alpha1.Cause{Reason: "NotTriggerScaleUp"}, w.autoscaler != atMaximum
		}
		words = append(words, word)
	}
	return words, nil
}
