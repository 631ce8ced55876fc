package agones

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/internal/kube"
)

// An allocation selects by labels and knows nothing of nodes. So a server on a leaving node is labelled.
const riskLabel = "balancer.x-k8s.io/leaving"

// Risk says whether a game server's node would outlast a match.
type Risk uint8

// The risks, the least first.
const (
	Safe Risk = iota
	// Leaving is for a node that someone has chosen to remove. Agones holds a drain until its matches end.
	Leaving
	Reclaimed
)

var riskValues = []string{Safe: "", Leaving: "notice", Reclaimed: "reclaim"}

// RiskOf reads a game server's labels.
func RiskOf(labels map[string]string) Risk {
	return Risk(max(slices.Index(riskValues, labels[riskLabel]), 0))
}

// Mark labels a game server. An allocation that has picked it from an older copy then fails to write it, and picks again.
func Mark(ctx context.Context, client dynamic.Interface, namespace, name string, risk Risk) error {
	labels := map[string]*string{riskLabel: nil}
	if risk != Safe {
		labels[riskLabel] = &riskValues[risk]
	}
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"labels": labels}})
	if err == nil {
		_, err = client.Resource(GameServers).Namespace(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
	}
	return err
}

// Offer stands for one Ready server of a Fleet, with at most some risk.
type Offer struct {
	Fleet string
	Risk  Risk
}

func (o Offer) selector() metav1.LabelSelector {
	return metav1.LabelSelector{
		MatchLabels:      map[string]string{FleetLabel: o.Fleet},
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: riskLabel, Operator: metav1.LabelSelectorOpNotIn, Values: riskValues[o.Risk+1:]}},
	}
}
