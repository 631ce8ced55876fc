// Karpenter runs that project's controllers with its kwok provider, which needs no cloud.
// The program that Karpenter ships serves metrics and health on every interface. This one listens on none.
package main

import (
	"flag"
	"log"
	"os"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
)

func main() {
	// --kubeconfig is controller-runtime's flag, which the operator would refuse. It takes its own from the environment too.
	flag.Parse()
	os.Args = os.Args[:1]
	// The operator has flags for its ports, but none for their address.
	ctrl.NewManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		options.Metrics.BindAddress, options.HealthProbeBindAddress = "0", "0"
		return manager.New(config, options)
	}
	ctx, k := operator.NewOperator()
	offered, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		log.Fatal(err)
	}
	api := k.GetClient()
	cloud := kwok.NewCloudProvider(ctx, api, offered)
	all := controllers.NewControllers(ctx, k.Manager, k.Clock, api, k.EventRecorder, cloud, cloud, state.NewCluster(k.Clock, api, cloud), k.InstanceTypeStore)
	k.WithControllers(ctx, all...).Start(ctx)
}
