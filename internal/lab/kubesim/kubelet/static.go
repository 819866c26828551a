package kubelet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/host"
)

// StaticPods returns the pods that Talos gives a node's kubelet to run.
func StaticPods(node Node) (pods []*corev1.Pod) {
	for _, component := range node.StaticPods() {
		pod := component.Pod()
		pod.Name, pod.Spec.NodeName = component.Name+"-"+node.Name, node.Name
		pod.Annotations[corev1.MirrorPodAnnotationKey], pod.Annotations["kubernetes.io/config.source"] = component.Name, "http"
		pods = append(pods, pod)
	}
	return pods
}

// StaticPodState returns a static pod's status and log, which a node knows
// without the API server.
func StaticPodState(pod *corev1.Pod, node Node, faults *fault.Set, started bool) (corev1.PodStatus, string) {
	t := staticTrouble(pod, node, faults)
	if t == nil && !started {
		t = starting()
	}
	return statusOf(pod, t, time.Minute), logOf(pod, pod.Spec.Containers[0].Name, t)
}

const controllersLog = `I0102 03:04:05.000001       1 serving.go:386] Generated self-signed cert in-memory
E0102 03:04:05.000002       1 run.go:72] "command failed" err="unable to load client CA provider: open /etc/ca/extra.crt: no such file or directory"
`

func staticTrouble(pod *corev1.Pod, node Node, faults *fault.Set) *trouble {
	component, _ := node.Component(pod.Spec.Containers[0].Name)
	if component.Name == host.APIServer && faults.Has(fault.APIDown, node.Name) {
		component.Starting, component.UnknownFlag = false, "--insecure-port"
	}
	switch {
	case component.Starting:
		return starting()
	case component.Name == host.ControllerManager && faults.Has(fault.ControllersDown, ""):
		return &trouble{container: component.Name, exit: &exit{code: 1, reason: "Error"}, log: controllersLog}
	case component.UnknownFlag != "":
		return &trouble{container: component.Name, exit: &exit{code: 1, reason: "Error"}, log: "Error: unknown flag: " + component.UnknownFlag + "\n"}
	}
	return nil
}

// mirrorStaticPods deletes an outdated mirror pod, and makes the new one when that has gone.
func (s *Simulator) mirrorStaticPods(ctx context.Context, node Node) (err error) {
	pods, missing := s.client.CoreV1().Pods(metav1.NamespaceSystem), StaticPods(node)
	for _, mirror := range s.pods(byNode, node.Name) {
		at := slices.IndexFunc(missing, func(pod *corev1.Pod) bool { return pod.Name == mirror.Name })
		if isMirror(mirror) && (at < 0 || !mirrors(mirror, missing[at])) {
			options := metav1.NewDeleteOptions(0)
			options.Preconditions = metav1.NewUIDPreconditions(string(mirror.UID))
			err = errors.Join(err, gone(pods.Delete(ctx, mirror.Name, *options)))
		}
		if at >= 0 {
			missing = slices.Delete(missing, at, at+1)
		}
	}
	for _, pod := range missing {
		_, failed := pods.Create(ctx, pod, metav1.CreateOptions{})
		err = errors.Join(err, settled(failed))
	}
	return err
}

func mirrors(mirror, pod *corev1.Pod) bool {
	const version = constants.AnnotationStaticPodConfigVersion
	have, want := mirror.Spec.Containers[0], pod.Spec.Containers[0]
	return mirror.Annotations[version] == pod.Annotations[version] && have.Image == want.Image && slices.Equal(have.Command, want.Command)
}

func isMirror(pod *corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] != "" }
