package metrics

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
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

func replicaSecondsShort(key client.ObjectKey) float64 {
	shortages.Lock()
	defer shortages.Unlock()
	return shortages.of[key].at(time.Now())
}

func forgetShortage(key client.ObjectKey) {
	shortages.Lock()
	defer shortages.Unlock()
	delete(shortages.of, key)
}
