package agones

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// podLabel names the GameServer of a pod.
const podLabel = "agones.dev/gameserver"

// advance takes a server one state further. Scheduled waits for the game to call the SDK.
func (a *standIn) advance(ctx context.Context, server *GameServer) (reconcile.Result, error) {
	var err error
	switch server.Status.State {
	case Creating:
		err = a.createPod(ctx, server)
	case Starting:
		err = a.readAddress(ctx, server)
	case RequestReady:
		err = setState(ctx, a.live, server, Ready)
	case Error:
		if left := errorLifetime - time.Since(server.CreationTimestamp.Time); left > 0 {
			return reconcile.Result{RequeueAfter: left}, nil
		}
		err = setState(ctx, a.live, server, Shutdown)
	case Unhealthy:
		err = setState(ctx, a.live, server, Shutdown)
	case Shutdown:
		err = a.remove(ctx, server)
	case Scheduled, Ready, Reserved, Allocated:
		err = a.followPod(ctx, server)
	}
	return reconcile.Result{}, err
}

// followPod ends a server that has lost its pod, and gives any other the pod's IP, whenever that comes.
func (a *standIn) followPod(ctx context.Context, server *GameServer) error {
	var pod corev1.Pod
	switch err := a.cached.Get(ctx, client.ObjectKeyFromObject(server), &pod); {
	case apierrors.IsNotFound(err):
		// The cache may have yet to show it.
		if err = a.live.Get(ctx, client.ObjectKeyFromObject(server), &pod); apierrors.IsNotFound(err) {
			return setState(ctx, a.live, server, Unhealthy)
		}
		return err
	case err != nil, pod.Status.PodIP == "", len(server.Status.Addresses) > 0:
		return err
	}
	return change(ctx, a.live, server, func() { server.Status.Addresses = []corev1.NodeAddress{{Type: "PodIP", Address: pod.Status.PodIP}} })
}

// createPod starts a server's pod, or puts the server in Error when the cluster refuses the pod.
func (a *standIn) createPod(ctx context.Context, server *GameServer) error {
	err := a.live.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       server.Namespace,
			Name:            server.Name,
			Labels:          labels.Merge(server.Spec.Template.Labels, labels.Set{podLabel: server.Name, "agones.dev/role": "gameserver"}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(server, coreGroup.WithKind("GameServer"))},
		},
		Spec: server.Spec.Template.Spec,
	})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return setState(ctx, a.live, server, Error)
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return setState(ctx, a.live, server, Starting)
}

// readAddress gives a server its node's address once its pod is scheduled.
func (a *standIn) readAddress(ctx context.Context, server *GameServer) error {
	var pod corev1.Pod
	if err := a.live.Get(ctx, client.ObjectKeyFromObject(server), &pod); err != nil || pod.Spec.NodeName == "" {
		return err
	}
	var node corev1.Node
	if err := a.live.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node); err != nil {
		return err
	}
	status := serverStatus{State: Scheduled, NodeName: node.Name, Tallies: server.Status.Tallies}
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			status.Address = address.Address
		}
	}
	for _, spec := range server.Spec.Ports {
		status.Ports = append(status.Ports, port{Name: spec.Name, Port: 7000 + a.portsUsed.Add(1)%1000})
	}
	return change(ctx, a.live, server, func() { server.Status = status })
}

func (a *standIn) remove(ctx context.Context, server *GameServer) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: server.Namespace, Name: server.Name}}
	if err := a.live.Delete(ctx, pod); client.IgnoreNotFound(err) != nil {
		return err
	}
	return client.IgnoreNotFound(a.live.Delete(ctx, server))
}

// change stores an edit unless the server has changed since it was read.
func change(ctx context.Context, c client.Client, server *GameServer, edit func()) error {
	before := clone(server)
	edit()
	return c.Patch(ctx, server, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func setState(ctx context.Context, c client.Client, server *GameServer, state State) error {
	return change(ctx, c, server, func() { server.Status.State = state })
}
