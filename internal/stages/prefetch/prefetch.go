// Package prefetch has new nodes pull the apps' images while the cluster is still
// forming. Otherwise each app starts its pulls only once those before it are ready.
// It is no stage: nothing waits for it, and nothing hears of its failures.
package prefetch

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"bootui/internal/cluster"
	"bootui/internal/cluster/kube"
	"bootui/internal/cluster/talos"
	"bootui/internal/parallel"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
)

// atOnce bounds one node's pulls, so that the first apps' images get most of its link.
const atOnce = 4

// Start pulls, in the background and until ctx ends, what a node that has just got
// its config will need of the objects, which are in the order of their deployment.
func Start(ctx context.Context, t *step.Task, f *fleet.Fleet, n *blueprint.Node, objects []kube.Object) {
	images := Images(objects, asNode(n), len(f.Nodes) == 1)
	if len(images) == 0 {
		return
	}
	t.Log("once it has its own images, it pulls ahead: " + strings.Join(images, ", "))
	go func() {
		_ = parallel.Contain(func() error { return pull(ctx, f, n, images) }) // the kubelet pulls, and reports, whatever is missing
	}()
}

func pull(ctx context.Context, f *fleet.Fleet, n *blueprint.Node, images []string) error {
	return cluster.Wait{For: "its own images", ProbeTimeout: f.Config.Talos.Timeout}.Until(ctx, cluster.Quiet{}, func(ctx context.Context) error {
		conn, err := f.ConnectConfigured(ctx, n)
		if err != nil {
			return err
		}
		defer conn.Close()
		if err := hasOwnImages(ctx, conn, n.Draft); err != nil {
			return err
		}
		parallel.Each(atOnce, images, func(image string) error { return conn.PullImage(ctx, talos.PodImages, image) })
		return nil
	})
}

var errOwnImages = errors.New("the node is still pulling what Kubernetes itself needs")

// hasOwnImages returns nil once the kubelet's and the control plane's images have arrived.
func hasOwnImages(ctx context.Context, conn *talos.Conn, config *talos.Config) error {
	store, components := talos.SystemImages, []string{talos.Kubelet}
	if config.ControlPlane { // these come after those of the kubelet and etcd
		store, components = talos.PodImages, []string{talos.APIServer, talos.ControllerManager, talos.Scheduler}
	}
	present, err := conn.Images(ctx, store)
	if err != nil {
		return err
	}
	for _, component := range components {
		if !config.Disabled[component] && !slices.ContainsFunc(present, func(image string) bool { return strings.Contains(image, component) }) {
			return errOwnImages
		}
	}
	return nil
}

// asNode is the Node that a machine will register, as far as its config tells.
func asNode(n *blueprint.Node) (node corev1.Node) {
	labels, taints := n.Draft.Placement()
	node.Name, node.Labels = n.Draft.Hostname, labels
	node.Labels[corev1.LabelOSStable], node.Labels[corev1.LabelHostname] = "linux", n.Draft.Hostname
	for key, text := range taints {
		value, effect, valued := strings.Cut(text, ":")
		if !valued {
			value, effect = "", text
		}
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return node
}
