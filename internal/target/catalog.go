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
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
)

const (
	// lastingAnswer is how long what a kind has is taken to stay so. A CRD is upgraded rarely.
	lastingAnswer = 10 * time.Minute
	// passingAnswer is the same for what a kind lacks, since a new CRD is published a moment after it is served.
	passingAnswer = 5 * time.Second
)

// catalog asks the API server what a kind offers. It is asked only during a pass, so it costs nothing at rest.
type catalog struct {
	client  rest.Interface
	answers *cache.Expiring
	asking  singleflight.Group
}

// scalable reports whether a resource has /scale. It is true for one that is not served, which a read will then find missing.
func (c *catalog) scalable(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	answer, err := c.ask(ctx, apiPath(resource.GroupVersion()), resource.Resource, func(body []byte) (string, time.Duration, error) {
		var list metav1.APIResourceList
		err := json.Unmarshal(body, &list)
		serves := func(name string) bool {
			return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == name })
		}
		if serves(resource.Resource + "/scale") {
			return "", lastingAnswer, err
		} else if serves(resource.Resource) {
			return "no /scale", passingAnswer, err
		}
		return "", passingAnswer, err
	})
	return answer == "", err
}

// count names the count that a kind's schema gives its status, or is "" if there is none. An object omits it at 0.
func (c *catalog) count(ctx context.Context, kind schema.GroupVersionKind) (string, error) {
	return c.ask(ctx, path.Join("/openapi/v3", apiPath(kind.GroupVersion())), kind.Kind, func(body []byte) (string, time.Duration, error) {
		var document struct {
			Components struct {
				Schemas map[string]struct {
					Kinds      []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
					Properties map[string]struct{ Properties map[string]struct{} }
				}
			}
		}
		err := json.Unmarshal(body, &document)
		for _, s := range document.Components.Schemas {
			if !slices.ContainsFunc(s.Kinds, func(k metav1.GroupVersionKind) bool {
				return k.Group == kind.Group && strings.EqualFold(k.Kind, kind.Kind)
			}) {
				continue
			}
			for _, field := range []string{"availableReplicas", "readyReplicas"} {
				if _, declared := s.Properties["status"].Properties[field]; declared {
					return field, lastingAnswer, err
				}
			}
			return "", lastingAnswer, err
		}
		return "", passingAnswer, err
	})
}

// ask answers a question about a document, which is empty if the API server does not offer it.
func (c *catalog) ask(ctx context.Context, url, question string, read func([]byte) (string, time.Duration, error)) (string, error) {
	key := url + " " + question
	answer, known := c.answers.Get(key)
	var err error
	if !known {
		answer, err, _ = c.asking.Do(key, func() (any, error) {
			body, err := c.client.Get().AbsPath(url).SetHeader("Accept", "application/json").DoRaw(ctx)
			if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
				body, err = []byte("{}"), nil
			}
			if err != nil {
				return "", err
			}
			answer, life, err := read(body)
			if err == nil {
				c.answers.Set(key, answer, life)
			}
			return answer, err
		})
	}
	return answer.(string), err
}

func apiPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return path.Join("/api", version.Version)
	}
	return path.Join("/apis", version.Group, version.Version)
}
