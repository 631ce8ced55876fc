package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

var crash = regexp.MustCompile(`(?m)WARNING: DATA RACE|^panic: |^fatal error: |Observed a panic`)

// Crashes has the first panic or data race in each controller's log. A pass that panics is tried again, so a test could pass all the same.
func (c *Cluster) Crashes() error {
	files, err := os.ReadDir(c.Dir)
	for _, file := range files {
		if path := filepath.Join(c.Dir, file.Name()); filepath.Ext(path) == ".log" {
			log, unread := os.ReadFile(path)
			if err = errors.Join(err, unread); crash.Match(log) {
				err = errors.Join(err, fmt.Errorf("%s:\n%.4000s", path, log[crash.FindIndex(log)[0]:]))
			}
		}
	}
	return err
}
