// Package kube is plumbing, as are the packages below it: they talk to the API server and know no policy.
package kube

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// FieldManager is the name under which the controller writes.
const FieldManager = "evenkeel"

// Raced reports whether a write failed because its object had changed or gone, which is routine.
func Raced(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// Refused reports whether an error is the API server's word that it did nothing.
func Refused(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code/100 == 4 || apierrors.IsServiceUnavailable(err)
}
