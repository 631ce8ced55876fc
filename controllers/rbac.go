package controllers

// The permissions of the controller and its webhook, from which
// config/rbac/role.yaml is generated. Reading nodes, writing pods and serving BalancerPolicies are grants of their own, in the chart.
//
// +kubebuilder:rbac:groups=balancer.x-k8s.io,resources=balancers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=balancer.x-k8s.io,resources=balancers/status;replicaclaims/status;pooldrains/status,verbs=update
// +kubebuilder:rbac:groups=balancer.x-k8s.io,resources=balancers/scale,verbs=get;update
// +kubebuilder:rbac:groups=balancer.x-k8s.io,resources=replicaclaims,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=balancer.x-k8s.io,resources=pooldrains,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;replicasets,verbs=get;list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments/scale;statefulsets/scale;replicasets/scale,verbs=get;update
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=list;watch
// +kubebuilder:rbac:groups=agones.dev,resources=fleets,verbs=get;list;watch
// +kubebuilder:rbac:groups=agones.dev,resources=fleets/scale,verbs=update
// +kubebuilder:rbac:groups=agones.dev,resources=gameservers,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=allocation.agones.dev,resources=gameserverallocations,verbs=create
// +kubebuilder:rbac:groups=autoscaling.agones.dev,resources=fleetautoscalers,verbs=list;watch
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=localsubjectaccessreviews,verbs=create
