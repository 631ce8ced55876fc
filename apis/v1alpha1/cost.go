package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Cost is what the replicas cost, in the currency of the prices.
type Cost struct {
	// hourly is for all the requested replicas but the stuck. Pods in no pool count at the highest price.
	// +kubebuilder:validation:Pattern=`^[0-9]{1,30}([.][0-9]{1,9})?$`
	Hourly string `json:"hourly"`

	// dearestHourly is what the total would cost at the highest price.
	// +kubebuilder:validation:Pattern=`^[0-9]{1,30}([.][0-9]{1,9})?$`
	DearestHourly string `json:"dearestHourly"`

	// saving is how much less the former is, as in 67%.
	// +kubebuilder:validation:MaxLength=64
	Saving string `json:"saving"`
}

// Record is what cheapest has learnt of a target.
type Record struct {
	// since is when it got its first replica or, while it has none, lost its last.
	// +optional
	Since metav1.MicroTime `json:"since,omitzero"`

	// ageSeconds is how long it had held them when the total last changed, or any target last failed or returned.
	// +optional
	AgeSeconds int32 `json:"ageSeconds,omitempty"`

	// usualSeconds is how long it has lately held replicas. It is absent until it has failed.
	// +optional
	UsualSeconds int32 `json:"usualSeconds,omitempty"`

	// losses is how often it has lost some.
	// +optional
	Losses int32 `json:"losses,omitempty"`

	// heldReplicas is how many it should have available.
	// +optional
	HeldReplicas int32 `json:"heldReplicas,omitempty"`

	// shownReplicas is how many it is known to have room for.
	// +optional
	ShownReplicas int32 `json:"shownReplicas,omitempty"`
}
