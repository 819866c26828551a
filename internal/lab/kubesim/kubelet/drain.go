package kubelet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// evictInterval is how often a refused eviction is tried again.
const evictInterval = 500 * time.Millisecond

// applyCordon cordons and uncordons as Talos does: it leaves alone a cordon that it did not set.
func applyCordon(object *corev1.Node, node Node) {
	switch ours := metav1.HasAnnotation(object.ObjectMeta, constants.AnnotationCordonedKey); {
	case node.Cordon && !object.Spec.Unschedulable:
		object.Spec.Unschedulable = true
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, constants.AnnotationCordonedKey, constants.AnnotationCordonedValue)
	case !node.Cordon && ours:
		object.Spec.Unschedulable = false
		delete(object.Annotations, constants.AnnotationCordonedKey)
	}
}

// evictable lists the pods that Talos's own drain evicts.
func (s *Simulator) evictable(node string) []*corev1.Pod {
	return slices.DeleteFunc(s.pods(byNode, node), func(pod *corev1.Pod) bool {
		owner := metav1.GetControllerOf(pod)
		return isMirror(pod) || owner == nil || owner.Kind == "DaemonSet"
	})
}

func (s *Simulator) drain(ctx context.Context, node string) (err error) {
	for _, pod := range s.evictable(node) {
		s.queue.AddAfter(named(kindNode, node), evictInterval)
		if pod.DeletionTimestamp != nil {
			continue
		}
		refusal := s.client.PolicyV1().Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		})
		if !apierrors.IsTooManyRequests(refusal) {
			err = errors.Join(err, gone(refusal))
		}
	}
	return err
}
