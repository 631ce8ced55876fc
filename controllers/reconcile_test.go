package controllers

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func TestTheLastWriteStandsInUntilTheCacheHasIt(t *testing.T) {
	var n notes
	n.written.Store(&v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "10"}})
	if b := n.newer("9"); b == nil || b.ResourceVersion != "10" {
		t.Errorf("want the write in place of an older version, have %v", b)
	}
	if n.newer("10") != nil || n.written.Load() != nil {
		t.Error("want the write let go once the cache has it")
	}
}
