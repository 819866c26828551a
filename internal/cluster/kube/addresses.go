package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeAddresses returns the IP addresses of each Node, by its name.
func (c *Client) NodeAddresses(ctx context.Context) (map[string][]string, error) {
	nodes, err := c.typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	addresses := map[string][]string{}
	for _, node := range nodes.Items {
		addresses[node.Name] = nil
		for _, a := range node.Status.Addresses {
			if a.Type == corev1.NodeInternalIP || a.Type == corev1.NodeExternalIP {
				addresses[node.Name] = append(addresses[node.Name], a.Address)
			}
		}
	}
	return addresses, nil
}
