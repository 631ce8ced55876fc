// Package proxy stands on loopback between a controller and the local API
// server, and injects faults.
package proxy

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Kind is what a fault does.
type Kind string

// The kinds of fault.
const (
	DelayWatches Kind = "delay watches"    // holds each piece of a watch for Delay
	Slow         Kind = "slow"             // holds a request for Delay
	Drop         Kind = "drop connections" // closes every connection, watches included
	Throttle     Kind = "429"
	Conflict     Kind = "409" // writes only
	Fail         Kind = "500"
	LoseReply    Kind = "lose replies" // to writes that succeeded
)

// Fault is what the proxy does to a share of the requests. The zero value does nothing.
type Fault struct {
	Kind  Kind
	Share float64 // from 0 to 1
	Delay time.Duration
	Match func(path string) bool // nil for every request
}

// Proxy passes requests on with the caller's own token.
type Proxy struct {
	server    *httptest.Server
	forward   *httputil.ReverseProxy
	forbidden atomic.Int64

	mu     sync.Mutex
	random *rand.Rand
	fault  Fault
	hits   int
	// watches has the path and the selectors of each open watch.
	watches map[*http.Request]string
	// narrowed has a label selector for each resource that Narrow was given.
	narrowed map[string]string
}

// Start serves until Close. The seed picks the requests that a fault strikes.
func Start(config *rest.Config, seed uint64) (*Proxy, error) {
	upstream, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(config))
	if err != nil {
		return nil, err
	}
	p, silent := &Proxy{random: rand.New(rand.NewPCG(seed, 0)), watches: map[*http.Request]string{}, narrowed: map[string]string{}}, log.New(io.Discard, "", 0)
	p.forward = &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(upstream); p.narrow(r.Out) },
		Transport:      transport,
		ModifyResponse: p.reply,
		ErrorHandler:   func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:       silent,
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, silent
	p.server.StartTLS()
	return p, nil
}

// Close ends every connection and stops serving.
func (p *Proxy) Close() { _ = p.server.Config.Close() }

// Redirect rewrites a kubeconfig so that it goes through the proxy.
func (p *Proxy) Redirect(kubeconfig string) error {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return err
	}
	for _, cluster := range config.Clusters {
		cluster.Server, cluster.CertificateAuthority, cluster.InsecureSkipTLSVerify = p.server.URL, "", false
		cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	}
	return clientcmd.WriteToFile(*config, kubeconfig)
}

// Set replaces the fault.
func (p *Proxy) Set(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault, p.hits = fault, 0
}

// Cut closes every connection once, so that each watch has to start again and meets the present fault.
func (p *Proxy) Cut() { p.server.CloseClientConnections() }

// Narrow hides, from every list and watch of a resource, the objects that a label selector does not match.
func (p *Proxy) Narrow(resource, selector string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.narrowed[resource] = selector
}

func (p *Proxy) narrow(r *http.Request) {
	p.mu.Lock()
	selector := p.narrowed[path.Base(r.URL.Path)]
	p.mu.Unlock()
	if selector != "" && r.Method == http.MethodGet {
		query := r.URL.Query()
		query.Set("labelSelector", strings.TrimPrefix(query.Get("labelSelector")+","+selector, ","))
		r.URL.RawQuery = query.Encode()
	}
}

// Hits is how often the present fault has struck.
func (p *Proxy) Hits() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hits
}

// Forbidden is how many requests the API server has answered with 403.
func (p *Proxy) Forbidden() int { return int(p.forbidden.Load()) }

// Watches describes the open watches, in sort order.
func (p *Proxy) Watches() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Values(p.watches))
}

// follow counts a watch as open, until what it returns is called.
func (p *Proxy) follow(r *http.Request) (end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches[r] = strings.TrimSpace(r.URL.Path + " " + r.URL.Query().Get("labelSelector") + r.URL.Query().Get("fieldSelector"))
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, r)
	}
}

func isWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// strikes reports whether a fault of this kind takes the request, once its delay has passed.
func (p *Proxy) strikes(kind Kind, r *http.Request) bool {
	p.mu.Lock()
	f := p.fault
	hit := f.Kind == kind && (f.Match == nil || f.Match(r.URL.Path)) && p.random.Float64() < f.Share
	if hit {
		p.hits++
	}
	p.mu.Unlock()
	if hit {
		ctx, cancel := context.WithTimeout(r.Context(), f.Delay)
		defer cancel()
		<-ctx.Done()
	}
	return hit
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case p.strikes(Drop, r):
		p.server.CloseClientConnections()
	case p.strikes(Throttle, r):
		w.Header().Set("Retry-After", "1")
		refuse(w, r, http.StatusTooManyRequests)
	case r.Method != http.MethodGet && p.strikes(Conflict, r):
		refuse(w, r, http.StatusConflict)
	case p.strikes(Fail, r):
		refuse(w, r, http.StatusInternalServerError)
	default:
		if p.strikes(Slow, r); isWatch(r) {
			defer p.follow(r)()
		}
		p.forward.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, r *http.Request, code int) {
	status := apierrors.NewGenericServerResponse(code, r.Method, schema.GroupResource{}, "", "injected by the proxy", 0, false).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status) // the caller may have gone
}

func (p *Proxy) reply(response *http.Response) error {
	switch r := response.Request; {
	case response.StatusCode == http.StatusForbidden:
		p.forbidden.Add(1)
	case isWatch(r):
		response.Body = watchBody{response.Body, func() { p.strikes(DelayWatches, r) }}
	case r.Method != http.MethodGet && response.StatusCode/100 == 2 && p.strikes(LoseReply, r):
		return errors.New("reply lost")
	}
	return nil
}

type watchBody struct {
	io.ReadCloser
	hold func()
}

func (b watchBody) Read(buffer []byte) (int, error) {
	defer b.hold()
	return b.ReadCloser.Read(buffer)
}
