// Package monitoring has only the tests of the alerts and the dashboard.
package monitoring
