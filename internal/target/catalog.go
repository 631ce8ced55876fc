package target

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/discovery"
)

const (
	// lastingAnswer is how long what a kind has is taken to stay so. A CRD is upgraded rarely.
	lastingAnswer = 10 * time.Minute
	// passingAnswer is the same for what a kind lacks, since a new CRD is published a moment after it is served.
	passingAnswer = 5 * time.Second
)

// catalog asks the API server what a kind offers. It is asked only during a pass, so it costs nothing at rest.
// It keeps the answers itself: client-go's cached discovery holds every group's documents whole, and never lets one expire.
type catalog struct {
	discovery *discovery.DiscoveryClient
	answers   *cache.Expiring
	asking    singleflight.Group
}

// offer is what is known of a kind. It is empty for one that is not published.
type offer struct {
	// noScale is set for a resource that is served without /scale.
	noScale bool
	// count names the count that the schema gives its status. An object omits it at 0.
	count string
}

// scalable reports whether a resource has /scale. It is true for one that is not served, which a read will then find missing.
func (c *catalog) scalable(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	answer, err := c.ask(resource.String(), func() (offer, time.Duration, error) {
		list, err := c.discovery.ServerResourcesForGroupVersionWithContext(ctx, resource.GroupVersion().String())
		serves := func(name string) bool {
			return err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == name })
		}
		if serves(resource.Resource + "/scale") {
			return offer{}, lastingAnswer, nil
		}
		return offer{noScale: serves(resource.Resource)}, passingAnswer, err
	})
	return !answer.noScale, err
}

// count names the count in a kind's status, or is "" if it has none.
func (c *catalog) count(ctx context.Context, kind schema.GroupVersionKind) (string, error) {
	answer, err := c.ask(kind.String(), func() (offer, time.Duration, error) {
		paths, err := c.discovery.OpenAPIV3WithContext(ctx).PathsWithContext(ctx)
		published := paths[path.Join("apis", kind.Group, kind.Version)]
		if kind.Group == "" {
			published = paths[path.Join("api", kind.Version)]
		}
		if published == nil {
			return offer{}, passingAnswer, err
		}
		document, err := published.SchemaWithContext(ctx, runtime.ContentTypeJSON)
		if err != nil {
			return offer{}, passingAnswer, err
		}
		return countIn(document, kind)
	})
	return answer.count, err
}

// countIn decodes only the names that it needs. client-go's openapi3 takes no context, and builds every schema of the group.
func countIn(text []byte, kind schema.GroupVersionKind) (offer, time.Duration, error) {
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Kinds      []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
				Properties map[string]struct{ Properties map[string]struct{} }
			}
		}
	}
	err := json.Unmarshal(text, &document)
	for _, s := range document.Components.Schemas {
		if !slices.ContainsFunc(s.Kinds, func(k metav1.GroupVersionKind) bool {
			return k.Group == kind.Group && strings.EqualFold(k.Kind, kind.Kind)
		}) {
			continue
		}
		for _, field := range []string{"availableReplicas", "readyReplicas"} {
			if _, declared := s.Properties["status"].Properties[field]; declared {
				return offer{count: field}, lastingAnswer, err
			}
		}
		return offer{}, lastingAnswer, err
	}
	return offer{}, passingAnswer, err
}

// ask fetches an answer that is not known, once for all who want it. A document that is absent or withheld offers nothing.
func (c *catalog) ask(question string, fetch func() (offer, time.Duration, error)) (offer, error) {
	if answer, known := c.answers.Get(question); known {
		return answer.(offer), nil
	}
	answer, err, _ := c.asking.Do(question, func() (any, error) {
		answer, life, err := fetch()
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return offer{}, err
		}
		c.answers.Set(question, answer, life)
		return answer, nil
	})
	return answer.(offer), err
}
