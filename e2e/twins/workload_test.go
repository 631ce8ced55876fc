package twins

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// The zero value of each of these types means that the manifest says nothing.
type (
	strategy string
	spread   string
	apart    string
	budget   string
	guard    string
)

const (
	surgeOnly strategy = "maxUnavailable 0"
	noSurge   strategy = "maxSurge 0"
	recreate  strategy = "Recreate"

	hardZones spread = "hard zone spread"
	hardHosts spread = "hard host spread"
	softZones spread = "soft zone spread"
	softHosts spread = "soft host spread"

	apartByHost apart = "anti-affinity over hosts"
	apartByZone apart = "anti-affinity over zones"
	apartByPort apart = "a host port"

	noneDown budget = "a budget of maxUnavailable 0"
	oneDown  budget = "a budget of maxUnavailable 1"
	halfUp   budget = "a budget of minAvailable 50%"

	ownBudget     guard = "a budget of their own"
	twoBudgets    guard = "two budgets"
	secondWebhook guard = "a second eviction webhook"
	neverDisrupt  guard = "do-not-disrupt true"
	notForHours   guard = "do-not-disrupt 4h"
)

const (
	app          = fixture.App
	versionLabel = "version"
	doNotDisrupt = "karpenter.sh/do-not-disrupt"
	slowExit     = 5 * time.Second
)

// workload describes a Deployment and what stands beside it. Each pod requests one core.
type workload struct {
	replicas int
	strategy strategy
	spread   spread
	// labelKey is the spread's matchLabelKeys.
	labelKey string
	// selectsNothing leaves out the nodeSelector. A hard spread over a zone key that only the copy's nodes have keeps the pods there.
	selectsNothing bool
	apart          apart
	budget         budget
	guard          guard
	// guarded is how many of the first pods the guard covers. With 0 it is in the template.
	guarded int
	quota   int // pods
	// class is the pods' priority class.
	class string
	// start, if set, is how long a pod takes to start.
	start string
	// passive pods are ready only while they hold a lease, which one of them does.
	passive                                   bool
	toleratesAll, service, slowExits, sidecar bool
}

func (w workload) String() string {
	when := func(is bool, text string) string {
		if is {
			return text
		}
		return ""
	}
	return strings.Join(slices.DeleteFunc([]string{
		fmt.Sprint(w.replicas, " replicas"), string(w.strategy), string(w.spread), when(w.labelKey != "", "matchLabelKeys "+w.labelKey),
		when(w.selectsNothing, "no nodeSelector"), string(w.apart), string(w.budget),
		when(w.guard != "", fmt.Sprintf("%s pods under %s", cmp.Or(when(w.guarded > 0, fmt.Sprint(w.guarded)), "all"), w.guard)),
		when(w.quota > 0, fmt.Sprint("a quota of ", w.quota)), when(w.class != "", "the class "+w.class), when(w.passive, "ready only with a lease"), when(w.toleratesAll, "tolerates everything"),
		when(w.start != "", "a start of "+w.start), when(w.service, "a Service"), when(w.slowExits, "slow exits"), when(w.sidecar, "a sidecar injector"),
	}, func(text string) bool { return text == "" }), ", ")
}

// surges reports whether the Deployment ever allows an extra pod.
func (w workload) surges() bool { return w.strategy != noSurge && w.strategy != recreate }

// annotation is the value of do-not-disrupt, if that is the guard.
func (g guard) annotation() string {
	return map[guard]string{neverDisrupt: "true", notForHours: "4h"}[g]
}

// mark puts a pod, or a template, under the guard.
func (g guard) mark(meta *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(meta, guardedLabel, "true")
	if value := g.annotation(); value != "" {
		metav1.SetMetaDataAnnotation(meta, doNotDisrupt, value)
	}
}

func appSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (w workload) deployment(namespace string) *appsv1.Deployment {
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(w.replicas)), Selector: appSelector(), Template: w.template(namespace)},
	}
	switch w.strategy {
	case surgeOnly:
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0))}
	case noSurge:
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	case recreate:
		d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	}
	return d
}

func (w workload) template(namespace string) corev1.PodTemplateSpec {
	target := fixture.Target{Name: app}
	if w.passive {
		target.Fault = fixture.Unready
	}
	if w.slowExits {
		target.Grace = int64(slowExit.Seconds())
	}
	t := target.Template()
	t.Labels[versionLabel], t.Spec.Affinity, t.Spec.PriorityClassName = "1", nil, w.class
	t.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: cores(1), corev1.ResourceMemory: resource.MustParse("100Mi")}
	if w.guard != "" && w.guarded == 0 {
		w.guard.mark(&t.ObjectMeta)
	}
	if w.start != "" {
		metav1.SetMetaDataAnnotation(&t.ObjectMeta, "e2e.evenkeel.test/start", w.start)
	}
	if w.toleratesAll {
		t.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	zoneKey := labelPrefix + namespace
	if !w.selectsNothing {
		zoneKey, t.Spec.NodeSelector = corev1.LabelTopologyZone, map[string]string{copyLabel: namespace}
	}
	if w.spread != "" {
		c := corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: zoneKey, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: appSelector(), MatchLabelKeys: strings.Fields(w.labelKey),
		}
		switch w.spread {
		case hardZones:
			c.WhenUnsatisfiable = corev1.DoNotSchedule
		case hardHosts:
			c.WhenUnsatisfiable, c.TopologyKey = corev1.DoNotSchedule, corev1.LabelHostname
		case softHosts:
			c.TopologyKey = corev1.LabelHostname
		case softZones:
		}
		t.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{c}
	}
	switch w.apart {
	case apartByPort:
		t.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: fixture.Port, HostPort: fixture.Port}}
	case apartByHost, apartByZone:
		t.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{LabelSelector: appSelector(), TopologyKey: map[apart]string{apartByHost: corev1.LabelHostname, apartByZone: zoneKey}[w.apart]},
		}}}
	}
	return t
}

// neighbours builds the budgets, the quota and the Service.
func (w workload) neighbours(namespace string) (objects []client.Object) {
	meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
	guarded := &metav1.LabelSelector{MatchLabels: map[string]string{guardedLabel: "true"}}
	budgets := map[string]policyv1.PodDisruptionBudgetSpec{}
	if w.budget != "" {
		budgets["all"] = map[budget]policyv1.PodDisruptionBudgetSpec{
			noneDown: {Selector: appSelector(), MaxUnavailable: new(intstr.FromInt32(0))},
			oneDown:  {Selector: appSelector(), MaxUnavailable: new(intstr.FromInt32(1))},
			halfUp:   {Selector: appSelector(), MinAvailable: new(intstr.FromString("50%"))},
		}[w.budget]
	}
	switch w.guard {
	case ownBudget:
		budgets["some"] = policyv1.PodDisruptionBudgetSpec{Selector: guarded, MinAvailable: new(intstr.FromInt(w.guarded))}
	case twoBudgets:
		generous := policyv1.PodDisruptionBudgetSpec{Selector: guarded, MinAvailable: new(intstr.FromInt32(0))}
		maps.Copy(budgets, map[string]policyv1.PodDisruptionBudgetSpec{"first": generous, "second": generous})
	default:
	}
	for name, spec := range budgets {
		objects = append(objects, &policyv1.PodDisruptionBudget{ObjectMeta: meta(name), Spec: spec})
	}
	if w.quota > 0 {
		// Other workloads' pods have a priority class, and so stay out of it.
		objects = append(objects, &corev1.ResourceQuota{ObjectMeta: meta(app), Spec: corev1.ResourceQuotaSpec{
			Hard: corev1.ResourceList{corev1.ResourcePods: cores(w.quota)},
			ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
				{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpNotIn, Values: []string{urgent}},
			}},
		}})
	}
	if w.service {
		objects = append(objects, &corev1.Service{ObjectMeta: meta(app), Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, Selector: appSelector().MatchLabels, Ports: []corev1.ServicePort{{Port: fixture.Port}},
		}})
	}
	return objects
}
