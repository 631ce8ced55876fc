package metrics

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// shortage grows between passes, so a scrape works it out. Only Balancers that have been short have one.
type shortage struct {
	// counted is the replica-seconds before since, and replicas how many have been short from then on.
	counted  float64
	since    time.Time
	replicas int32
}

func (s shortage) at(now time.Time) float64 {
	return s.counted + float64(s.replicas)*now.Sub(s.since).Seconds()
}

var shortages = struct {
	sync.Mutex
	of map[client.ObjectKey]shortage
}{of: map[client.ObjectKey]shortage{}}

// Short notes how many replicas a Balancer is short from now on.
func Short(key client.ObjectKey, replicas int32) {
	shortages.Lock()
	defer shortages.Unlock()
	if last, now := shortages.of[key], time.Now(); replicas != last.replicas {
		shortages.of[key] = shortage{last.at(now), now, replicas}
	}
}

// counters are read as the gauges are, and only grow.
var counters = []gauge[v1alpha1.Balancer]{
	{"replica_seconds_short_total", "Seconds for which replicas were short in the Balancer's incidents, summed over those replicas.", func(b *v1alpha1.Balancer, add report) {
		shortages.Lock()
		defer shortages.Unlock()
		add(shortages.of[client.ObjectKeyFromObject(b)].at(time.Now()))
	}},
}

func forgetShortage(key client.ObjectKey) {
	shortages.Lock()
	defer shortages.Unlock()
	delete(shortages.of, key)
}
