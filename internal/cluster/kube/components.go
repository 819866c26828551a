package kube

import (
	"context"
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StaticPod is a pod of the control plane, as its kubelet last reported it.
type StaticPod struct {
	Node string
	// Component is a name such as "kube-apiserver".
	Component string
	// Image is from the pod's spec. The status keeps an old tag of the same image.
	Image string
	// ConfigVersion is that of the settings from which Talos rendered the pod.
	ConfigVersion string
	Ready         bool
}

// StaticPods lists the mirror pods of the control plane.
func (c *Client) StaticPods(ctx context.Context) ([]StaticPod, error) {
	list, err := c.typed.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
	if err != nil {
		return nil, fmt.Errorf("list the control plane's pods: %w", err)
	}
	pods := make([]StaticPod, len(list.Items))
	for i, pod := range list.Items {
		pods[i] = StaticPod{
			Node: pod.Spec.NodeName, Component: pod.Labels["k8s-app"], Image: pod.Spec.Containers[0].Image,
			ConfigVersion: pod.Annotations[constants.AnnotationStaticPodConfigVersion],
			Ready: pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			}),
		}
	}
	return pods, nil
}
