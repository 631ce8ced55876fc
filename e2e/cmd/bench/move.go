package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// The default surge of 25% makes four steps of any move, and a pod takes 2 s to start.
const (
	steps     = 4
	idealMove = steps * 2 * time.Second
)

func (b *bench) moves(ctx context.Context) error {
	for _, size := range []int{100, 20} {
		m, err := b.move(ctx, fmt.Sprint("move-", size), size, nil)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("A move of %d replicas at 25%% surge, 2 s start", size)
		b.add(name, m.String(), "within 1.15 times")
		b.add("Requests for that move", tally(m.requests), "the same at any size")
	}
	return nil
}

type moved struct {
	took     time.Duration
	record   observe.Record
	requests []request
}

func (m moved) String() string {
	return fmt.Sprintf("%s, %.2f times the ideal %v (at least %d available, at most %d requested)",
		seconds(m.took), m.took.Seconds()/idealMove.Seconds(), idealMove, m.record.Fewest(), m.record.Most())
}

// move times a move from a to b: from the change of policy until b is all available and a requests nothing.
// A drive function takes the place of the controller.
func (b *bench) move(ctx context.Context, namespace string, size int, drive func(*v1alpha1.Balancer) error) (m moved, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	balancer := fixture.Priority(namespace, int32(size), "a", "b")
	if err := errors.Join(b.EnsureNamespace(ctx, namespace), b.createBalancer(ctx, balancer, int32(size), 0)); err != nil {
		return m, err
	}
	observer, err := observe.Start(ctx, b.Client, namespace)
	if err != nil {
		return m, err
	}
	allOn := func(target string) error {
		return b.await(ctx, 5*time.Millisecond, func() (bool, error) {
			now := observer.Now()
			return now.Targets[target].Available == size && now.Requested() == size, nil
		})
	}
	if err := errors.Join(allOn("a"), b.awaitQuiet(ctx), observer.Reset(ctx)); err != nil {
		return m, err
	}

	done, start := b.countCPU(namespace), time.Now()
	err = b.Client.Patch(ctx, balancer, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"policy": {"priorities": {"targetOrder": ["b", "a"]}}}}`)))
	if err == nil && drive != nil {
		err = drive(balancer)
	}
	if err != nil {
		return m, err
	}
	if err := allOn("b"); err != nil {
		return m, err
	}
	m.took = time.Since(start)
	done()

	var errs [3]error
	errs[0] = b.awaitQuiet(ctx)
	m.record, errs[1] = observer.Record(ctx)
	m.requests, errs[2] = b.audit.since(start)
	m.requests = slices.DeleteFunc(m.requests, func(r request) bool { return r.ObjectRef.Namespace != namespace })
	return m, errors.Join(errors.Join(errs[:]...), b.Client.Delete(ctx, balancer))
}
