package main

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyARenewalExtendsTheTenure(t *testing.T) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/system/leases"
	for _, test := range []struct {
		method, path string
		status       int
		renews       bool
	}{
		{http.MethodPost, leases, http.StatusCreated, true},
		{http.MethodPut, leases + "/evenkeel", http.StatusOK, true},
		{http.MethodPut, leases + "/evenkeel", http.StatusConflict, false},
		{http.MethodGet, leases + "/evenkeel", http.StatusOK, false},
		{http.MethodPost, "/api/v1/namespaces/system/events", http.StatusCreated, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var clock leaseClock
			var want time.Time
			if test.renews {
				want = time.Now().Add(tenure)
			}
			// An answer that is read after a freeze counts from when it was asked for.
			response, err := clock.observe(roundTripper(func(*http.Request) (*http.Response, error) {
				time.Sleep(time.Minute)
				return &http.Response{StatusCode: test.status, Body: http.NoBody}, nil
			})).RoundTrip(httptest.NewRequestWithContext(t.Context(), test.method, test.path, http.NoBody))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if !clock.end().Equal(want) {
				t.Errorf("%+v: the tenure ends at %v, want %v", test, clock.end(), want)
			}
		})
	}
}
