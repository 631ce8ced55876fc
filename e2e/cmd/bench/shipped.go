package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
)

// ship gives the controller the flags of config/install, with its listeners on loopback.
func (b *bench) ship(ctx context.Context) error {
	var errs [4]error
	var webhook string
	var health, metrics int
	webhook, errs[0] = b.InstallWebhook(ctx)
	health, errs[1] = cluster.FreePort()
	metrics, errs[2] = cluster.FreePort()
	// A control run has no controller to admit its Balancer.
	_, errs[3] = b.Kubectl(ctx, "patch", "validatingwebhookconfiguration", cluster.WebhookName, "--type=json", "-p",
		`[{"op": "add", "path": "/webhooks/0/namespaceSelector", "value": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["move-control"]}]}}]`)
	b.shipped = []string{
		"--leader-elect", "--leader-election-namespace=" + cluster.ControllerNamespace, webhook,
		fmt.Sprint("--health-probe-bind-address=127.0.0.1:", health), fmt.Sprint("--metrics-bind-address=127.0.0.1:", metrics),
	}
	_, address, _ := strings.Cut(webhook, "=")
	b.webhookURL = "https://" + address
	b.metricsURL = fmt.Sprintf("https://127.0.0.1:%d/metrics", metrics)
	return errors.Join(errs[:]...)
}

// scrape reads the metrics a few times, as Prometheus would, and reports what that does to the memory.
func (b *bench) scrape(ctx context.Context) error {
	if b.metricsURL == "" {
		return nil
	}
	_, bound := b.Kubectl(ctx, "create", "clusterrolebinding", "scraper", "--clusterrole=evenkeel-metrics-reader", "--serviceaccount=default:default")
	token, err := b.Kubectl(ctx, "create", "token", "default")
	if err := errors.Join(bound, err); err != nil {
		return err
	}
	var size int64
	var took time.Duration
	for range 5 {
		if err := b.pause(ctx, 2*time.Second); err != nil {
			return err
		}
		start := time.Now()
		if size, err = b.fetchMetrics(ctx, strings.TrimSpace(token)); err != nil {
			return err
		}
		took = time.Since(start)
	}
	b.add("The last of five scrapes of the metrics", fmt.Sprintf("%.1f MiB of text in %s", float64(size)/(1<<20), seconds(took)), "")
	b.addMemory("Resident memory after those")
	return nil
}

func (b *bench) fetchMetrics(ctx context.Context, token string) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.metricsURL, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	selfSigned := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := selfSigned.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("GET %s: %s", b.metricsURL, response.Status)
	}
	return io.Copy(io.Discard, response.Body)
}
