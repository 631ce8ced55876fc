package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- {level: None, verbs: [watch]}
- {level: None, resources: [{group: coordination.k8s.io}]}
- {level: Metadata, users: ["` + cluster.ControllerUser + `"]}
`

// request is one that the controller made, other than a watch or one for a Lease.
type request struct {
	Verb           string
	ObjectRef      struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
	Answered       time.Time `json:"stageTimestamp"`
}

func (r request) writes() bool { return r.Verb != "get" && r.Verb != "list" }

func (r request) wrote(subresource string) bool {
	return r.writes() && r.ObjectRef.Subresource == subresource && r.ResponseStatus.Code/100 == 2
}

// audit follows the API server's audit log.
type audit struct {
	path     string
	offset   int64
	requests []request
}

// since returns the requests answered after a time.
func (a *audit) since(start time.Time) ([]request, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return nil, err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		}
		var r request
		if err := errors.Join(err, json.Unmarshal(line, &r)); err != nil {
			return nil, fmt.Errorf("%s: %w", a.path, err)
		}
		a.requests, a.offset = append(a.requests, r), a.offset+int64(len(line))
	}
	var recent []request
	for _, r := range a.requests {
		if r.Answered.After(start) {
			recent = append(recent, r)
		}
	}
	return recent, nil
}

// awaitWrites returns when the last of n objects whose names match had its first write to a subresource.
func (b *bench) awaitWrites(ctx context.Context, start time.Time, subresource string, n int, match func(name string) bool) (last time.Time, err error) {
	// The times are the log's, so looking less often at a long one costs no precision.
	err = b.await(ctx, max(50*time.Millisecond, time.Duration(n)*time.Millisecond/4), func() (bool, error) {
		requests, err := b.audit.since(start)
		written := map[string]bool{}
		for _, r := range requests {
			if name := r.ObjectRef.Name; r.wrote(subresource) && match(name) && !written[name] {
				written[name], last = true, r.Answered
			}
		}
		return len(written) >= n, err
	})
	return last, err
}

func anyName(string) bool { return true }

// awaitQuiet waits for a second with no write. A controller that never rests gets ten.
func (b *bench) awaitQuiet(ctx context.Context) error {
	start := time.Now()
	return b.await(ctx, 250*time.Millisecond, func() (bool, error) {
		requests, err := b.audit.since(time.Now().Add(-time.Second))
		waited := time.Since(start)
		return waited > time.Second && !slices.ContainsFunc(requests, request.writes) || waited > 10*time.Second, err
	})
}

func (b *bench) await(ctx context.Context, period time.Duration, done func() (bool, error)) error {
	return wait.PollUntilContextCancel(ctx, period, true, func(context.Context) (bool, error) {
		if b.controller != nil && isClosed(b.controller.Exited()) {
			return false, fmt.Errorf("the controller has ended: see %s", b.controller.LogFile)
		}
		return done()
	})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// tally counts requests by kind, failed ones included.
func tally(requests []request) string {
	counts, failed := map[string]int{}, 0
	for _, r := range requests {
		counts[r.Verb+" "+cmp.Or(r.ObjectRef.Subresource, r.ObjectRef.Resource, "discovery")]++
		if r.ResponseStatus.Code/100 != 2 {
			failed++
		}
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[kind], " ", kind))
	}
	return fmt.Sprintf("%s (%d failed)", strings.Join(parts, ", "), failed)
}
