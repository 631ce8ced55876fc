package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
)

// Each visits the objects of one consistent list, which it reads in pages. A list in one
// piece would be held whole, and its decoding would go on after the context has ended.
func Each(ctx context.Context, resource dynamic.ResourceInterface, options metav1.ListOptions, visit func(*unstructured.Unstructured)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return resource.List(ctx, options)
	})
	pages.PageBufferSize = 0
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		if u, ok := item.(*unstructured.Unstructured); ok {
			visit(u)
		}
		return nil
	})
}
