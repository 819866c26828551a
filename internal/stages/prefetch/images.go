package prefetch

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"bootui/internal/cluster/kube"
)

// Images returns the images that will certainly run on a node, in the order of
// the objects: those of DaemonSets, and on the only node those of all workloads.
// It leaves out any that the kubelet would pull with a pod's credentials.
func Images(objects []kube.Object, node corev1.Node, only bool) (images []string) {
	withLogin := map[string]bool{} // by the service account's name alone, which errs on the side of not pulling
	for _, obj := range objects {
		if secrets, _, _ := unstructured.NestedSlice(obj.Object, "imagePullSecrets"); obj.GetKind() == "ServiceAccount" && len(secrets) > 0 {
			withLogin[obj.GetName()] = true
		}
	}
	for _, obj := range objects {
		if kind := obj.GetKind(); kind != "DaemonSet" && (!only || kind == "CronJob") {
			continue
		}
		template, ok := kube.PodTemplate(obj)
		pod := template.Spec
		suspended, _, _ := unstructured.NestedBool(obj.Object, "spec", "suspend")
		if !ok || suspended || !kube.Fits(pod, node) || len(pod.ImagePullSecrets) > 0 || withLogin[cmp.Or(pod.ServiceAccountName, "default")] {
			continue
		}
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			if c.Image != "" && c.ImagePullPolicy != corev1.PullNever && !slices.Contains(images, c.Image) {
				images = append(images, c.Image)
			}
		}
	}
	return images
}
