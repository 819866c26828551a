package machine

import (
	"encoding/json"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/meta"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"bootui/internal/lab/host"
)

func kubernetesSources() []source {
	return []source{
		componentConfig(host.APIServer, func(s *system, c host.Component) *k8s.APIServerConfig {
			return with(k8s.NewAPIServerConfig(), k8s.APIServerConfigSpec{Image: c.Image, ExtraArgs: s.config.Cluster().APIServer().ExtraArgs()})
		}),
		componentConfig(host.ControllerManager, func(s *system, c host.Component) *k8s.ControllerManagerConfig {
			return with(k8s.NewControllerManagerConfig(),
				k8s.ControllerManagerConfigSpec{Enabled: true, Image: c.Image, ExtraArgs: s.config.Cluster().ControllerManager().ExtraArgs()})
		}),
		componentConfig(host.Scheduler, func(s *system, c host.Component) *k8s.SchedulerConfig {
			return with(k8s.NewSchedulerConfig(), k8s.SchedulerConfigSpec{Enabled: true, Image: c.Image, ExtraArgs: s.config.Cluster().Scheduler().ExtraArgs()})
		}),
		onceConfigured((*system).renderedPods),
		onceConfigured((*system).manifests),
		onceConfigured(func(s *system) []*k8s.KubeletSpec {
			kubelet := s.config.Machine().Kubelet()
			return one(with(k8s.NewKubeletSpec(k8s.NamespaceName, k8s.KubeletID), k8s.KubeletSpecSpec{
				Image: kubelet.Image(), Args: append(host.Flags(kubelet.ExtraArgs()), "--hostname-override="+s.nodeName()), ExpectedNodename: s.nodeName(),
			}))
		}),
	}
}

// componentConfig is a resource whose version the component's pod carries.
func componentConfig[R meta.ResourceWithRD](name string, build func(*system, host.Component) R) source {
	return onceConfigured(func(s *system) []R {
		c, found := named(s.components.wanted, name)
		if !found {
			return nil
		}
		r := build(s, c)
		version, _ := resource.ParseVersion(c.ConfigVersion) // it is a number
		r.Metadata().SetVersion(version)
		return one(r)
	})
}

// renderedPods are what the kubelet is given, which it may not run yet.
func (s *system) renderedPods() (all []*k8s.StaticPod) {
	if running := s.components.running; running == nil || len(*running) == 0 {
		return nil
	}
	for _, c := range s.components.wanted {
		all = append(all, with(k8s.NewStaticPod(k8s.NamespaceName, c.Name), k8s.StaticPodSpec{Pod: asMap(c.Pod())}))
	}
	return all
}

// manifests follow the config at once, unlike the objects that were made from them.
func (s *system) manifests() (all []*k8s.Manifest) {
	if !s.controlPlane() {
		return nil
	}
	manifests, _ := host.Manifests(s.config) // one that cannot be read is left out
	for _, m := range manifests {
		var spec k8s.ManifestSpec
		for _, object := range m.Objects {
			spec.Items = append(spec.Items, k8s.SingleManifest{Object: asMap(object)})
		}
		all = append(all, with(k8s.NewManifest(k8s.ControlPlaneNamespaceName, m.ID), spec))
	}
	return all
}

func asMap(object any) (fields map[string]any) {
	encoded, _ := json.Marshal(object) // Kubernetes's objects always encode
	_ = json.Unmarshal(encoded, &fields)
	return fields
}
