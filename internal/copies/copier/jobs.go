// Package copier creates, updates and deletes a workload's copies, as its
// Balancer's status says. It finds its jobs in a cache, and checks each against the API server before it writes.
package copier

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Copier does the work for one Balancer.
type Copier struct {
	Reader    target.Reader
	Balancers stored.Client
}

// Job is one write to one copy.
type Job struct {
	Name string
	// CopyStatus is empty if the copy is to be deleted.
	v1alpha1.CopyStatus
	// Settings is a digest of the workload's.
	Settings string
	Paused   bool
	// Holder names another copy that has the version's pod template, if neither the workload nor this one does.
	Holder string
}

// Jobs compares the copies with what the status says of them.
func (c Copier) Jobs(ctx context.Context, b *v1alpha1.Balancer) (jobs []Job, err error) {
	plan := b.Status.Workload
	if b.Spec.WorkloadRef == nil || plan == nil || b.DeletionTimestamp != nil || stored.Problem(b) != "" {
		return nil, nil
	}
	name := b.Spec.WorkloadRef.Name
	workload, err := c.read(ctx, b, name)
	if workload == nil || workload.Object.UID != plan.UID {
		return nil, err
	}

	holders, has := map[string]string{}, map[string]string{}
	for _, wanted := range plan.Copies {
		job := Job{Name: copies.Name(name, wanted.Target), CopyStatus: wanted, Settings: workload.Facts.Settings}
		found, err := c.read(ctx, b, job.Name)
		if err != nil {
			return nil, err
		}
		if found != nil {
			facts, object := found.Facts, found.Object
			if !facts.Of(name, plan.UID) {
				continue
			}
			holders[facts.Version], has[job.Name] = job.Name, facts.Version
			// Only a rollout is paused. A paused Deployment with no ReplicaSet for its template would start no pod.
			job.Paused = workload.Object.Paused && object.Existing > object.Updated && (object.Paused || !object.Stale)
			if facts.Intact && facts.Version == job.Version && facts.Overlay == job.Overlay && facts.From == job.Settings && object.Paused == job.Paused {
				continue
			}
		}
		jobs = append(jobs, job)
	}
	needed := map[string]bool{}
	for i, job := range jobs {
		if job.Version != workload.Facts.Template && has[job.Name] != job.Version {
			jobs[i].Holder = holders[job.Version]
			needed[jobs[i].Holder] = true
		}
	}
	// A copy keeps its template until those that need it have it.
	jobs = slices.DeleteFunc(jobs, func(job Job) bool { return needed[job.Name] && has[job.Name] != job.Version })

	for _, retired := range plan.Retired {
		found, err := c.read(ctx, b, retired)
		if err != nil {
			return nil, err
		}
		if found != nil && found.Facts.Of(name, plan.UID) && !found.Object.Stale && found.Object.Spec+found.Object.Existing == 0 {
			jobs = append(jobs, Job{Name: retired})
		}
	}
	return jobs, nil
}

// read returns nil for a Deployment that does not exist.
func (c Copier) read(ctx context.Context, b *v1alpha1.Balancer, name string) (*target.Scalable, error) {
	found, err := c.Reader.Read(ctx, b.Namespace, spec.Deployment(name), 0)
	if errors.Is(err, target.ErrMissing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return found, nil
}

// Get reads a Deployment. It returns nil for one that does not exist, or is being deleted.
func Get(ctx context.Context, c dynamic.Interface, namespace, name string) (*unstructured.Unstructured, error) {
	u, err := Deployments(c, namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && u.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	return u, err
}

// Trouble is why a copy could not be written.
type Trouble struct {
	// Of is what it was to be made of, or is empty if it was to be deleted. Settings is a digest of the workload's.
	Of       v1alpha1.CopyStatus
	Settings string
	Err      error
	Since    time.Time
	// Lasting is set if trying again will not help.
	Lasting bool
}
