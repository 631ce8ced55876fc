// Package stored reads Balancers and ReplicaClaims so that one which does not
// fit the Go types harms only itself. A plain client fails the whole list, and the kubernetes/autoscaler schema admits such objects.
//
// controller-runtime takes no decoder, so the package has a client of its own. An UnmarshalJSON
// on the types would need none, but would hand half a spec to every reader, also to one that writes it back.
package stored

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// mark is the annotation that carries an object's problem in memory. The API server admits no key like it.
const mark = "(undecodable)"

// Problem says why an object could be decoded only in part. It is "" for one that is whole.
func Problem(o metav1.Object) string { return o.GetAnnotations()[mark] }

// Balancer decodes what it can of a Balancer.
func Balancer(data []byte) (b v1alpha1.Balancer) {
	salvage(data, &b.TypeMeta, &b.ObjectMeta, &b.Spec, &b.Status)
	return b
}

func claim(data []byte) (c v1alpha1.ReplicaClaim) {
	salvage(data, &c.TypeMeta, &c.ObjectMeta, &c.Spec, &c.Status)
	return c
}

// salvage keeps what it can of the spec, so that a Balancer still holds its
// targets against others. It keeps a status only if all of it can be read.
func salvage[Spec, Status any](data []byte, kind *metav1.TypeMeta, meta *metav1.ObjectMeta, spec *Spec, status *Status) {
	head := struct {
		*metav1.TypeMeta
		Meta   *metav1.ObjectMeta `json:"metadata"`
		Spec   json.RawMessage    `json:"spec"`
		Status json.RawMessage    `json:"status"`
	}{TypeMeta: kind, Meta: meta, Spec: []byte("null"), Status: []byte("null")}
	note := func(part string, err error) {
		if err != nil {
			metav1.SetMetaDataAnnotation(meta, mark, fmt.Sprintf("%s cannot be decoded: %v", part, err))
		}
	}
	note("metadata", utiljson.Unmarshal(data, &head))
	var whole Status
	err := utiljson.Unmarshal(head.Status, &whole)
	if note("status", err); err == nil {
		*status = whole
	}
	note("spec", utiljson.Unmarshal(head.Spec, spec))
}

func salvageList[Item any](data []byte, meta *metav1.ListMeta, item func([]byte) Item) ([]Item, error) {
	list := struct {
		Meta  *metav1.ListMeta  `json:"metadata"`
		Items []json.RawMessage `json:"items"`
	}{Meta: meta}
	err := utiljson.Unmarshal(data, &list)
	items := make([]Item, len(list.Items))
	for i, raw := range list.Items {
		items[i] = item(raw)
	}
	return items, err
}

// lenient salvages what the usual decoder refuses, and so costs nothing while all objects are whole.
type lenient struct {
	runtime.Decoder
	scheme *runtime.Scheme
}

func (l lenient) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	object, kind, err := l.Decoder.Decode(data, defaults, into)
	if err == nil || kind == nil || kind.GroupVersion() != v1alpha1.GroupVersion {
		return object, kind, err
	}
	if into == nil {
		into, _ = l.scheme.New(*kind) // nil for an unknown kind, whose error then stands
	}
	switch o := into.(type) {
	case *v1alpha1.Balancer:
		*o, err = Balancer(data), nil
	case *v1alpha1.ReplicaClaim:
		*o, err = claim(data), nil
	case *v1alpha1.BalancerList:
		o.Items, err = salvageList(data, &o.ListMeta, Balancer)
	case *v1alpha1.ReplicaClaimList:
		o.Items, err = salvageList(data, &o.ListMeta, claim)
	}
	return into, kind, err
}
