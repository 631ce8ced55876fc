package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// WebhookName names the webhook's Service, Secret and configuration.
const WebhookName = "evenkeel-webhook"

// InstallWebhook applies the shipped webhook manifests and points their Service
// at this machine. It returns the flag that makes a controller serve them.
func (c *Cluster) InstallWebhook(ctx context.Context) (string, error) {
	port, err := FreePort()
	if err != nil {
		return "", err
	}
	if _, err := c.Kubectl(ctx, "apply", "-f", Path("config", "install", "webhook.yaml")); err != nil {
		return "", err
	}
	return fmt.Sprintf("--webhook-bind-address=127.0.0.1:%d", port), c.RouteWebhook(ctx, ControllerNamespace, WebhookName, "localhost", port)
}

// RouteWebhook points a webhook's Service, and every entry of its two configurations, at a port of this machine.
func (c *Cluster) RouteWebhook(ctx context.Context, namespace, name, host string, port int) error {
	_, err := c.Kubectl(ctx, "patch", "service", name, "--namespace", namespace, "-p", fmt.Sprintf(`{"spec": {"type": "ExternalName", "externalName": %q}}`, host))
	for _, kind := range []string{"validatingwebhookconfiguration", "mutatingwebhookconfiguration"} {
		hooks, unread := c.Kubectl(ctx, "get", kind, name, "-o", "jsonpath={.webhooks[*].name}")
		var patch []string
		for i := range strings.Fields(hooks) {
			patch = append(patch, fmt.Sprintf(`{"op": "add", "path": "/webhooks/%d/clientConfig/service/port", "value": %d}`, i, port))
		}
		_, unwritten := c.Kubectl(ctx, "patch", kind, name, "--type=json", "-p", "["+strings.Join(patch, ",")+"]")
		err = errors.Join(err, unread, unwritten)
	}
	return err
}
