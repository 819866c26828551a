package kube

import (
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// Heartbeats returns when each Node's kubelet last reported its status, by name. Nothing else changes that time.
func (c *Client) Heartbeats(ctx context.Context) (map[string]time.Time, error) {
	list, err := c.typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	heartbeats := map[string]time.Time{}
	for _, node := range list.Items {
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				heartbeats[node.Name] = condition.LastHeartbeatTime.Time
			}
		}
	}
	return heartbeats, nil
}

// UnreportedPods names the pods that are said to run on a node, and have not
// been written since a revision of etcd. A pod's resource version is such a revision.
func (c *Client) UnreportedPods(ctx context.Context, node string, revision uint64) (names []string, _ error) {
	running := fields.SelectorFromSet(fields.Set{"spec.nodeName": node, "status.phase": "Running"})
	list, err := c.typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: running.String()})
	if err != nil {
		return nil, fmt.Errorf("list the pods of %s: %w", node, err)
	}
	for _, pod := range list.Items {
		if written, err := strconv.ParseUint(pod.ResourceVersion, 10, 64); err == nil && written <= revision {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names, nil
}
