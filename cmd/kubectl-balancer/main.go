// Command kubectl-balancer is the kubectl plugin that shows, previews and steers Balancers.
package main

import (
	"context"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/internal/cli"
)

func main() {
	// The libraries would log the errors that they also return.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())

	os.Exit(cli.Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
