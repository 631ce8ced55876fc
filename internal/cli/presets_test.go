package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// cloud is an API server that has the Deployment "web". Each node is its name, a space and its labels. With none, they may not be listed.
type cloud struct {
	nodes                []string
	namespace, podSelect string
}

func (c cloud) serve(t *testing.T) http.HandlerFunc {
	t.Helper()
	set := func(text string) labels.Set { found, _ := labels.ConvertSelectorToLabelsMap(text); return found }
	web := deploymentWith(t, "spec: {containers", "spec: {nodeSelector: {"+c.podSelect+"}, containers")
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		out, err := json.NewEncoder(w), error(nil)
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/deployments/web"):
			err = out.Encode(web)
		case strings.HasSuffix(path, "/namespaces/shop"):
			err = out.Encode(corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Labels: set(c.namespace)}})
		case strings.HasSuffix(path, "/nodes") && c.nodes != nil:
			selector, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
			list := corev1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}}
			for _, node := range c.nodes {
				if name, text, _ := strings.Cut(node, " "); selector.Matches(set(text)) {
					list.Items = append(list.Items, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
				}
			}
			err = out.Encode(list)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestInitWritesWhatTheClusterAdmits(t *testing.T) {
	const gke, aks = " cloud.google.com/gke-nodepool=a", " kubernetes.azure.com/cluster=a"
	for name, c := range map[string]struct {
		cloud
		flags, want, never string
		code               int
	}{
		"nodes that may not be listed": {want: "--preset (karpenter, eks", never: "kind: Balancer", code: 1},
		"no node yet":                  {cloud: cloud{nodes: []string{}}, want: "--preset (karpenter, eks", never: "kind: Balancer", code: 1},
		"nodes of no known kind":       {cloud: cloud{nodes: []string{"a node-lifecycle=spot"}}, want: "--preset (karpenter, eks", never: "kind: Balancer", code: 1},
		"the same with a preset":       {flags: "--preset=gke", want: "gke-provisioning"},
		"the same with no pools":       {flags: "--no-pools", want: "name: all"},
		"GKE":                          {cloud: cloud{nodes: []string{"gke-a" + gke}}, want: "gke-provisioning"},
		"Autopilot":                    {cloud: cloud{nodes: []string{"gk3-a" + gke}}, want: "gke-spot", never: "gke-provisioning"},
		"a compute class":              {cloud: cloud{nodes: []string{"gke-a" + gke}, podSelect: computeClass + ": thrifty"}, want: `"thrifty"`, never: "kind: Balancer", code: 1},
		"the namespace's":              {cloud: cloud{nodes: []string{"gke-a" + gke}, namespace: defaultComputeClass + "=thrifty"}, want: "--no-pools", code: 1},
		"one of GKE's own":             {cloud: cloud{nodes: []string{"gk3-a" + gke}, podSelect: computeClass + ": Balanced"}, want: "gke-spot"},
		"AKS": {
			cloud: cloud{nodes: []string{"a" + aks + ",kubernetes.azure.com/priority=regular"}},
			want:  "nodeSelector: {kubernetes.azure.com/priority: spot}\n      tolerations: [{key: kubernetes.azure.com/scalesetpriority",
		},
		"AKS with an older node": {
			cloud: cloud{nodes: []string{"a" + aks + ",kubernetes.azure.com/priority=regular", "b" + aks}}, want: "nodeSelector: {kubernetes.azure.com/scalesetpriority: spot}",
		},
	} {
		server, kubeconfig := httptest.NewServer(c.serve(t)), filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(kubeconfig, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		argv := append([]string{program, "--kubeconfig=" + kubeconfig, "--server=" + server.URL, "init", "web", "-n", "shop"}, strings.Fields(c.flags)...)
		code := Run(t.Context(), argv, genericiooptions.IOStreams{Out: &out, ErrOut: &out})
		if server.Close(); code != c.code || !strings.Contains(out.String(), c.want) || c.never != "" && strings.Contains(out.String(), c.never) {
			t.Errorf("%s: want %q and the code %d, have %d:\n%s", name, c.want, c.code, code, &out)
		}
	}
}
