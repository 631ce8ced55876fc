// Package metrics holds the controller's own metrics. Every series goes away with its Balancer.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// registered adds each metric to controller-runtime's.
var registered = promauto.With(metrics.Registry)

var (
	scaleWrites = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "evenkeel_scale_writes_total", Help: "Writes to targets' /scale, by result: success, conflict or error.",
	}, []string{"namespace", "balancer", "result"})
	podWrites = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "evenkeel_pod_writes_total", Help: "Writes to a workload's pods, by result: success, conflict or error.",
	}, []string{"namespace", "balancer", "result"})
	statusFailures = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "evenkeel_status_write_failures_total", Help: "Writes of a Balancer's status that failed, other than for a stale read. No target is scaled until one succeeds.",
	}, []string{"namespace", "balancer"})
	holdsRunOut = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "evenkeel_eviction_holds_run_out_total", Help: "Pods whose eviction was still waiting for a replacement when its time ended.",
	}, []string{"namespace", "balancer"})
	moveDuration = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name: "evenkeel_move_duration_seconds", Help: "Time from the start of a move until every target is at its goal.",
		Buckets: []float64{5, 15, 30, 60, 120, 300, 600, 1800, 3600},
	}, []string{"namespace", "balancer"})
	claimWait = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name: "evenkeel_claim_wait_seconds", Help: "Time from the creation of a ReplicaClaim until it is Bound.",
		Buckets: []float64{1, 2, 5, 10, 20, 30, 60, 120, 300},
	}, []string{"namespace", "balancer"})
)

// ScaleWritten counts a write to a target.
func ScaleWritten(key client.ObjectKey, err error) { written(scaleWrites, key, err) }

// PodWritten counts a write to a pod.
func PodWritten(key client.ObjectKey, err error) { written(podWrites, key, err) }

func written(writes *prometheus.CounterVec, key client.ObjectKey, err error) {
	result := "success"
	if apierrors.IsConflict(err) {
		result = "conflict"
	} else if err != nil {
		result = "error"
	}
	writes.WithLabelValues(key.Namespace, key.Name, result).Inc()
}

// StatusFailed counts a status that could not be written.
func StatusFailed(key client.ObjectKey) {
	statusFailures.WithLabelValues(key.Namespace, key.Name).Inc()
}

// HoldsRanOut counts some. It is told of none too once a hold begins, so that the first shows as an increase.
func HoldsRanOut(key client.ObjectKey, n int) {
	holdsRunOut.WithLabelValues(key.Namespace, key.Name).Add(float64(n))
}

// Moved notes how long a move took.
func Moved(key client.ObjectKey, took time.Duration) {
	moveDuration.WithLabelValues(key.Namespace, key.Name).Observe(took.Seconds())
}

// ClaimBound notes how long a claim waited.
func ClaimBound(key client.ObjectKey, waited time.Duration) {
	claimWait.WithLabelValues(key.Namespace, key.Name).Observe(waited.Seconds())
}

// Forget drops the series of a Balancer that is gone.
func Forget(key client.ObjectKey) {
	for _, result := range []string{"success", "conflict", "error"} {
		scaleWrites.DeleteLabelValues(key.Namespace, key.Name, result)
		podWrites.DeleteLabelValues(key.Namespace, key.Name, result)
	}
	statusFailures.DeleteLabelValues(key.Namespace, key.Name)
	holdsRunOut.DeleteLabelValues(key.Namespace, key.Name)
	moveDuration.DeleteLabelValues(key.Namespace, key.Name)
	claimWait.DeleteLabelValues(key.Namespace, key.Name)
	forgetShortage(key)
}
