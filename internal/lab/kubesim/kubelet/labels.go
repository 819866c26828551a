package kubelet

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Talos lists what it has put on a Node in these annotations, so that it can
// take away what leaves the config.
const (
	ownedLabels      = constants.AnnotationOwnedLabels
	ownedAnnotations = constants.AnnotationOwnedAnnotations
	ownedTaints      = constants.AnnotationOwnedTaints
)

// applyConfig gives a Node the labels, annotations and taints of its machine config.
func applyConfig(object *corev1.Node, node Node) {
	machine, meta := node.Config.Machine(), &object.ObjectMeta
	labels, taints := map[string]string{}, map[string]string{}
	if node.ControlPlane() {
		labels[constants.LabelNodeRoleControlPlane] = ""
		if !node.Config.Cluster().ScheduleOnControlPlanes() {
			taints[constants.LabelNodeRoleControlPlane] = string(corev1.TaintEffectNoSchedule)
		}
	}
	maps.Copy(labels, machine.NodeLabels())
	maps.Copy(taints, machine.NodeTaints())

	for _, key := range own(meta, ownedLabels, labels) {
		delete(meta.Labels, key)
	}
	maps.Copy(labels, map[string]string{corev1.LabelHostname: node.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"})
	for key, value := range labels {
		metav1.SetMetaDataLabel(meta, key, value)
	}

	for _, key := range own(meta, ownedAnnotations, machine.NodeAnnotations()) {
		delete(meta.Annotations, key)
	}
	maps.Copy(meta.Annotations, machine.NodeAnnotations())

	dropped := own(meta, ownedTaints, taints)
	object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(dropped, t.Key) })
	for key, setting := range taints {
		setTaint(&object.Spec, key, setting)
	}
}

// own records wanted's keys in an annotation, and returns those that it no longer lists.
func own(meta *metav1.ObjectMeta, annotation string, wanted map[string]string) (dropped []string) {
	var before []string
	_ = json.Unmarshal([]byte(meta.Annotations[annotation]), &before) // unreadable means nothing is owned
	now, _ := json.Marshal(slices.Sorted(maps.Keys(wanted)))
	metav1.SetMetaDataAnnotation(meta, annotation, string(now))
	return slices.DeleteFunc(before, func(key string) bool {
		_, kept := wanted[key]
		return kept
	})
}

// setTaint takes a setting of the form "value:Effect" or "Effect".
func setTaint(spec *corev1.NodeSpec, key, setting string) {
	value, effect, hasValue := strings.Cut(setting, ":")
	if !hasValue {
		value, effect = "", setting
	}
	i := slices.IndexFunc(spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	if i < 0 {
		i, spec.Taints = len(spec.Taints), append(spec.Taints, corev1.Taint{Key: key})
	}
	spec.Taints[i].Value, spec.Taints[i].Effect = value, corev1.TaintEffect(effect)
}
