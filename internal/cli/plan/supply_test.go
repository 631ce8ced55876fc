package plan

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestMisfits(t *testing.T) {
	s := supply{nodes: make([]corev1.Node, 1), pools: make([]nodePool, 1)}
	if err := yaml.Unmarshal([]byte(`{metadata: {labels: {pool: small}}, status: {allocatable: {cpu: 2}},
		spec: {taints: [{key: spot, effect: NoSchedule}, {key: node.kubernetes.io/unschedulable, effect: NoSchedule}, {key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]}}`), &s.nodes[0]); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(`{metadata: {name: general}, spec: {template: {metadata: {labels: {team: shop}},
		spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}, {key: kubernetes.io/arch, operator: NotIn, values: [arm64]}]}}}}`), &s.pools[0]); err != nil {
		t.Fatal(err)
	}
	const small, gpu = "nodeSelector: {pool: small}, tolerations: [{key: spot, operator: Exists}]", ", containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]"
	for spec, want := range map[string]Misfit{
		small:       {},
		small + gpu: {Why: "none has the 1 of nvidia.com/gpu that each requests"},
		small + ", containers: [{resources: {requests: {cpu: 1}}}, {resources: {limits: {cpu: 1500m}}}]": {Why: "none has the 2500m of cpu that each requests"},
		"nodeSelector: {pool: small}":                                  {Why: "they do not tolerate the taint spot:NoSchedule"},
		"nodeSelector: {pool: smal}":                                   {Why: "none has the labels pool=smal"},
		"nodeSelector: {karpenter.sh/capacity-type: spot, team: shop}": {},
		"nodeSelector: {topology.kubernetes.io/zone: a}":               {},
		"nodeSelector: {karpenter.sh/capacity-type: sopt}":             {Why: "none has the labels karpenter.sh/capacity-type=sopt"},
		"nodeSelector: {karpenter.sh/capacity-typo: spot}":             {Why: "none has the labels karpenter.sh/capacity-typo=spot"},
		"nodeSelector: {topology.ebs.csi.aws.com/zone: a}":             {},
		"nodeSelector: {eks.amazonaws.com/nodegroup: a}":               {Why: "none has the labels eks.amazonaws.com/nodegroup=a"},
		"nodeSelector: {kubernetes.io/arch: arm64}":                    {Why: "none has the labels kubernetes.io/arch=arm64"},
		"nodeSelector: {team: shop}" + gpu:                             {Why: "none has the 1 of nvidia.com/gpu that each requests", NodePool: "general"},
	} {
		pod := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{apiVersion: v1, kind: Pod, spec: {"+spec+"}}"), pod); err != nil {
			t.Fatal(err)
		}
		if have := s.misfit("", pod); have != want {
			t.Errorf("%s: want %+v, have %+v", spec, want, have)
		}
	}
}
