package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestFits(t *testing.T) {
	t.Parallel()
	var node corev1.Node
	must(t, yaml.Unmarshal([]byte(`{metadata: {name: cp-1, labels: {os: linux, role: ""}},
  spec: {taints: [{key: role, effect: NoSchedule}, {key: slow, effect: PreferNoSchedule}]}}`), &node))
	const anywhere = "tolerations: [{operator: Exists}], "
	require := func(terms string) string {
		return anywhere + "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
	}
	for spec, want := range map[string]bool{
		"":                           false,
		"tolerations: [{key: role}]": true,
		"tolerations: [{key: role, effect: NoExecute}]":  false,
		anywhere + `nodeSelector: {os: linux, role: ""}`: true,
		anywhere + `nodeSelector: {gpu: ""}`:             false,
		anywhere + "nodeName: cp-2":                      false,

		require("{matchExpressions: [{key: cloud, operator: NotIn, values: [x]}, {key: role, operator: Exists}]}"):                    true,
		require("{matchExpressions: [{key: gpu, operator: Exists}]}, {matchExpressions: [{key: os, operator: In, values: [linux]}]}"): true,
		require("{matchExpressions: [{key: role, operator: DoesNotExist}]}"):                                                          false,
		require("{}"): false,
	} {
		var pod corev1.PodSpec
		must(t, yaml.Unmarshal([]byte("{"+spec+"}"), &pod))
		if Fits(pod, node) != want {
			t.Errorf("{%s} fits: %t", spec, !want)
		}
	}
}
