package cluster

import (
	"context"
	"fmt"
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
	ports := WebhookPorts(port)
	for _, args := range [][]string{
		{"apply", "-f", Path("config", "install", "webhook.yaml")},
		{"patch", "service", WebhookName, "--namespace", ControllerNamespace, "-p", `{"spec": {"type": "ExternalName", "externalName": "localhost"}}`},
		{"patch", "validatingwebhookconfiguration", WebhookName, "--type=json", "-p", ports},
		{"patch", "mutatingwebhookconfiguration", WebhookName, "--type=json", "-p", ports},
	} {
		if _, err := c.Kubectl(ctx, args...); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("--webhook-bind-address=127.0.0.1:%d", port), nil
}

// WebhookPorts is a JSON patch that gives the two webhooks of either configuration a port.
func WebhookPorts(port int) string {
	return fmt.Sprintf(`[{"op": "add", "path": "/webhooks/0/clientConfig/service/port", "value": %d}, {"op": "add", "path": "/webhooks/1/clientConfig/service/port", "value": %[1]d}]`, port)
}
