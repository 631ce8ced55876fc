package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// tenure is how long after a renewal the leader may send writes. The rest of
// the Lease's 15 s is for them to land before a successor starts.
const tenure = 12 * time.Second

// leaseClock learns from the elector's requests how long this process is sure to lead.
// The elector itself notices a lost Lease only 10 s after a frozen process thaws.
type leaseClock struct{ renewed atomic.Pointer[time.Time] }

func (c *leaseClock) end() time.Time {
	if renewed := c.renewed.Load(); renewed != nil {
		return renewed.Add(tenure)
	}
	return time.Time{}
}

func (c *leaseClock) observe(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		sent := time.Now()
		response, err := next.RoundTrip(r)
		if err == nil && response.StatusCode/100 == 2 && r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/apis/coordination.k8s.io/") {
			c.renewed.Store(&sent)
		}
		return response, err
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
