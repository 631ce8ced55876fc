package target

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestTheLeastGraceThatAPodCanDoWith(t *testing.T) {
	for _, c := range []struct {
		seconds, preStop string
		want             int64
	}{
		{"30", "", 15},
		{"25", "", 25},
		{"600", "", 600},
		{"30", "preStop: {sleep: {seconds: 5}}", 15},
		{"30", "preStop: {sleep: {seconds: 20}}", 25},
		{"30", "preStop: {sleep: {seconds: 30}}", 30},
		{"30", "preStop: {exec: {command: [/bin/sleep, '12']}}", 17},
		{"30", "preStop: {exec: {command: [/bin/bash, -c, sleep 12s]}}", 17},
		{"30", "preStop: {exec: {command: [sh, -c, 'sleep 1; /drain']}}", 30},
		{"30", "preStop: {httpGet: {port: 80}}", 30},
	} {
		pod := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{kind: Pod, spec: {terminationGracePeriodSeconds: "+c.seconds+", containers: [{}, {lifecycle: {"+c.preStop+"}}]}}"), pod); err != nil {
			t.Fatal(err)
		}
		if have := graceOf(pod).Least; have != c.want {
			t.Errorf("%s s and %q: have %d, want %d", c.seconds, c.preStop, have, c.want)
		}
	}
}
