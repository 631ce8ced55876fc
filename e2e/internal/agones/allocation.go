package agones

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// allocationBatch is the beat on which waiting allocations are served.
const allocationBatch = 500 * time.Millisecond

// allocationAPI serves GameServerAllocation. An allocation runs under ctx and not under its
// request: as in Agones, it takes a server even when the caller has died meanwhile.
func (a *standIn) allocationAPI(ctx context.Context) http.Handler {
	root := "/apis/" + allocationGroup.String()
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+root, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, &metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: allocationGroup.String(),
			APIResources: []metav1.APIResource{{
				Name: "gameserverallocations", SingularName: "gameserverallocation", Kind: "GameServerAllocation",
				Namespaced: true, Verbs: metav1.Verbs{"create"},
			}},
		})
	})
	mux.HandleFunc("POST "+root+"/namespaces/{namespace}/gameserverallocations", func(w http.ResponseWriter, r *http.Request) {
		request := &allocation{}
		if err := json.NewDecoder(r.Body).Decode(request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		request.Namespace = r.PathValue("namespace")
		time.Sleep(time.Until(time.Now().Truncate(allocationBatch).Add(allocationBatch)))
		if err := a.allocate(ctx, request); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		reply(w, http.StatusCreated, request)
	})
	return mux
}

func reply[T any](w http.ResponseWriter, code int, body *T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // A caller that has gone cannot be told.
}

// allocate takes a server for the first selector that has one. It reads a cache, so it may
// answer UnAllocated just after the caller saw a server become Ready.
func (a *standIn) allocate(ctx context.Context, request *allocation) error {
	a.allocating.Lock()
	defer a.allocating.Unlock()
	for _, wanted := range request.Spec.Selectors {
		selector, err := metav1.LabelSelectorAsSelector(&wanted.LabelSelector)
		if err != nil {
			return err
		}
		var servers list[GameServer]
		if err := a.cached.List(ctx, &servers, client.InNamespace(request.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return err
		}
		for i := range servers.Items {
			server := &servers.Items[i]
			if server.gone() || server.Status.State != cmp.Or(wanted.State, Ready) {
				continue
			}
			err := change(ctx, client.WithFieldOwner(a.live, "extensions"), server, func() {
				maps.Copy(server.Labels, request.Spec.Metadata.Labels)
				metav1.SetMetaDataAnnotation(&server.ObjectMeta, allocatedAnnotation, time.Now().Format(time.RFC3339Nano))
				maps.Copy(server.Annotations, request.Spec.Metadata.Annotations)
				server.Status.State = Allocated
			})
			if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
				continue
			}
			request.Name = server.Name
			request.Status = allocationStatus{serverStatus: server.Status, GameServerName: server.Name}
			return err
		}
	}
	request.Status.State = "UnAllocated"
	return nil
}
