package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// The control measurements find the control plane's own limit. No controller runs, and the
// bench makes the least that a step takes: a status, and for each target a scale and an event.

func (b *bench) withoutController(ctx context.Context, measure func() error) error {
	if err := b.controller.Kill(); err != nil {
		return err
	}
	b.controller = nil
	if err := measure(); err != nil {
		return err
	}
	return b.restart(ctx, "")
}

func (b *bench) burstControl(ctx context.Context) error {
	return b.withoutController(ctx, func() error {
		done, start := b.countCPU("All at once, control"), time.Now()
		changed := make(chan *v1alpha1.Balancer, *balancers)
		var writers, events errgroup.Group
		for range workers {
			writers.Go(func() error {
				for balancer := range changed {
					if err := b.step(ctx, &events, balancer, resize{balancer.Spec.Targets[0].Name, raisedDemand - 1}); err != nil {
						return err
					}
				}
				return nil
			})
		}
		err := inParallel(ctx, *balancers, func(i int) error {
			balancer, err := b.setDemand(ctx, i, raisedDemand)
			changed <- balancer
			return err
		})
		close(changed)
		if err := errors.Join(err, writers.Wait()); err != nil {
			return err
		}
		b.add("Control: all changed at once, written with no controller", seconds(time.Since(start)), "")
		done()
		return errors.Join(events.Wait(), b.setDemands(ctx, *balancers, usualDemand))
	})
}

func (b *bench) moveControl(ctx context.Context) error {
	const size = 100
	return b.withoutController(ctx, func() error {
		m, err := b.move(ctx, "move-control", size, func(balancer *v1alpha1.Balancer) error { return b.driveMove(ctx, balancer, size) })
		if err == nil {
			b.add("Control: the move of 100 replicas, written with no controller", m.String(), "")
		}
		return err
	})
}

// driveMove takes each step the moment that b's status shows the one before it complete.
func (b *bench) driveMove(ctx context.Context, balancer *v1alpha1.Balancer, size int32) error {
	watcher, err := b.Client.Watch(ctx, &appsv1.DeploymentList{}, client.InNamespace(balancer.Namespace), client.MatchingFields{"metadata.name": "b"})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	var events errgroup.Group
	var requested int32
	for event := range watcher.ResultChan() {
		if d, ok := event.Object.(*appsv1.Deployment); !ok || d.Status.AvailableReplicas < requested {
			continue
		}
		var resizes []resize
		if requested > 0 {
			resizes = append(resizes, resize{"a", size - requested})
		}
		if requested == size {
			return errors.Join(b.step(ctx, &events, balancer, resizes...), events.Wait())
		}
		requested += size / steps
		if err := b.step(ctx, &events, balancer, append(resizes, resize{"b", requested})...); err != nil {
			return err
		}
	}
	return errors.New("the watch ended before the move did")
}

type resize struct {
	target   string
	replicas int32
}

// step sends its events in the background, as a controller does.
func (b *bench) step(ctx context.Context, events *errgroup.Group, balancer *v1alpha1.Balancer, resizes ...resize) error {
	balancer.Status.Replicas++ // an unchanged status would not be stored
	if err := b.Client.Status().Update(ctx, balancer); err != nil {
		return err
	}
	for _, r := range resizes {
		scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Name: r.target}, Spec: autoscalingv1.ScaleSpec{Replicas: r.replicas}}
		if _, err := b.Clientset.AppsV1().Deployments(balancer.Namespace).UpdateScale(ctx, r.target, scale, metav1.UpdateOptions{}); err != nil {
			return err
		}
		event := &eventsv1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: balancer.Namespace, GenerateName: balancer.Name},
			Regarding:  corev1.ObjectReference{Kind: "Balancer", Namespace: balancer.Namespace, Name: balancer.Name},
			EventTime:  metav1.NowMicro(), ReportingController: "bench", ReportingInstance: "bench",
			Type: corev1.EventTypeNormal, Reason: "Scaled", Action: "Balance", Note: fmt.Sprintf("Scaled %s to %d", r.target, r.replicas),
		}
		events.Go(func() error { return b.Client.Create(ctx, event) })
	}
	return nil
}
