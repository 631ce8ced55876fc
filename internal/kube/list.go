package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// Lister is a client of one resource, which reads whole objects or only their metadata.
type Lister[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
}

// Each visits the objects of one consistent list, which it reads in pages. A list in one
// piece would be held whole, and its decoding would go on after the context has ended.
func Each[List, Item runtime.Object](ctx context.Context, resource Lister[List], options metav1.ListOptions, visit func(Item)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return resource.List(ctx, options)
	})
	pages.PageBufferSize = 0
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
}
