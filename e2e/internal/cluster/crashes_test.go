package cluster

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPanicInAControllersLogIsACrash(t *testing.T) {
	for log, crashed := range map[string]bool{
		`{"level":"info","msg":"Starting workers"}`:  false,
		`{"level":"error","msg":"Observed a panic"}`: true,
		"started\npanic: runtime error":              true,
	} {
		c := &Cluster{Dir: t.TempDir(), stop: func() error { return nil }}
		if err := os.WriteFile(filepath.Join(c.Dir, "controller.log"), []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := c.Stop(); (err != nil) != crashed {
			t.Errorf("after the log %q, Stop returned %v", log, err)
		}
	}
}
