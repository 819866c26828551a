package kubelet

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bootui/internal/lab/fault"
)

// trouble is why a pod is not ready, in the words of a kubelet and containerd.
type trouble struct {
	// container is the one that fails. If it is empty, none has been created.
	container string
	// waiting and message say why the container cannot start.
	waiting, message string
	// exit is how the container ends. One that neither waits nor exits runs unready.
	exit     *exit
	log      string
	warnings []warning
}

type exit struct {
	code            int32
	reason, message string
}

type warning struct{ reason, message string }

func starting() *trouble { return &trouble{} }

func noNetwork() *trouble {
	return notCreated("NetworkNotReady", "network is not ready: "+networkNotReady)
}

func notCreated(reason, message string) *trouble {
	return &trouble{warnings: []warning{{reason, message}}}
}

// troubleOf finds what goes wrong with a pod that has had its time to start.
func (s *Simulator) troubleOf(pod *corev1.Pod) *trouble {
	if isMirror(pod) {
		node, _ := s.Fleet.Get(pod.Spec.NodeName)
		return staticTrouble(pod, node, s.Faults)
	}
	if pod.Status.Phase == corev1.PodPending {
		if t := cmp.Or(s.sandboxTrouble(pod), s.imageTrouble(pod), s.settingsTrouble(pod)); t != nil {
			return t
		}
	}
	return s.runTrouble(pod)
}

// podStruck also looks for the fault's name in the tags of a pod's images.
func (s *Simulator) podStruck(pod *corev1.Pod, name fault.Name) bool {
	return s.struck(name, pod.Annotations, pod.Spec.NodeName) ||
		slices.ContainsFunc(containersOf(pod), func(c corev1.Container) bool { return imageTag(c.Image) == string(name) })
}

func (s *Simulator) sandboxTrouble(pod *corev1.Pod) *trouble {
	if s.podStruck(pod, fault.MissingSecret) {
		return failedMount("credentials", "secret", pod.Spec.Containers[0].Name+"-credentials")
	}
	for _, volume := range pod.Spec.Volumes {
		if source := volume.ConfigMap; source != nil && s.lacksConfigMap(pod, source.Name, source.Optional) {
			return failedMount(volume.Name, "configmap", source.Name)
		}
	}
	if s.podStruck(pod, fault.SandboxFails) && !pod.Spec.HostNetwork {
		return notCreated("FailedCreatePodSandBox", fmt.Sprintf("Failed to create pod sandbox: rpc error: code = Unknown desc = "+
			`failed to setup network for sandbox "%x": plugin type="flannel" failed (add): `+
			"failed to load flannel 'subnet.env' file: open /run/flannel/subnet.env: no such file or directory", string(pod.UID)[:32]))
	}
	return nil
}

func failedMount(volume, kind, name string) *trouble {
	return notCreated("FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s %q not found", volume, kind, name))
}

// settingsTrouble really looks for ConfigMaps, but not for Secrets: operators
// make many of those, and no operator runs here.
func (s *Simulator) settingsTrouble(pod *corev1.Pod) *trouble {
	for _, c := range containersOf(pod) {
		if s.podStruck(pod, fault.MissingConfigMap) {
			return missingConfigMap(c, c.Name+"-settings")
		}
		for _, from := range c.EnvFrom {
			if ref := from.ConfigMapRef; ref != nil && s.lacksConfigMap(pod, ref.Name, ref.Optional) {
				return missingConfigMap(c, ref.Name)
			}
		}
		for _, env := range c.Env {
			if env.ValueFrom == nil {
				continue
			}
			if ref := env.ValueFrom.ConfigMapKeyRef; ref != nil && s.lacksConfigMap(pod, ref.Name, ref.Optional) {
				return missingConfigMap(c, ref.Name)
			}
		}
	}
	return nil
}

func (s *Simulator) lacksConfigMap(pod *corev1.Pod, name string, optional *bool) bool {
	_, err := s.cache.Core().V1().ConfigMaps().Lister().ConfigMaps(pod.Namespace).Get(name)
	return err != nil && (optional == nil || !*optional)
}

func missingConfigMap(c corev1.Container, name string) *trouble {
	message := fmt.Sprintf("configmap %q not found", name)
	return &trouble{container: c.Name, waiting: "CreateContainerConfigError", message: message, warnings: []warning{{"Failed", "Error: " + message}}}
}

func (s *Simulator) runTrouble(pod *corev1.Pod) *trouble {
	if t := refusedCapability(pod); t != nil {
		return t
	}
	main := pod.Spec.Containers[0].Name
	switch finishes := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways; {
	case s.podStruck(pod, fault.CrashLoop):
		return crash(pod, main, exit{code: 1, reason: "Error"}, `level=fatal msg="cannot start" error="open /etc/`+main+`/config.yaml: no such file or directory"`+"\n")
	case s.podStruck(pod, fault.HookFails) && finishes:
		return crash(pod, main, exit{code: 1, reason: "Error"}, `level=fatal msg="the check did not pass" error="the setting confirm is not true"`+"\n")
	case s.podStruck(pod, fault.OOMKill):
		return crash(pod, main, exit{code: 137, reason: "OOMKilled"}, "")
	case s.podStruck(pod, fault.ProbeFailing) && !finishes:
		return &trouble{container: main, warnings: []warning{{"Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503"}}}
	}
	return nil
}

// refusedCapability fails a container that asks for what Talos grants to none.
func refusedCapability(pod *corev1.Pod) *trouble {
	for _, c := range containersOf(pod) {
		security := c.SecurityContext
		if security == nil || security.Capabilities == nil || security.Privileged != nil && *security.Privileged {
			continue
		}
		if added := security.Capabilities.Add; slices.Contains(added, "SYS_MODULE") || slices.Contains(added, "SYS_BOOT") {
			const message = "failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: " +
				"unable to start container process: error during container init: unable to apply caps: operation not permitted"
			t := crash(pod, c.Name, exit{code: 128, reason: "StartError", message: message}, "")
			t.warnings = append(t.warnings, warning{"Failed", "Error: " + message})
			return t
		}
	}
	return nil
}

func crash(pod *corev1.Pod, container string, how exit, log string) *trouble {
	t := &trouble{container: container, exit: &how, log: log}
	if pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		t.warnings = []warning{{"BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", container, podID(pod))}}
	}
	return t
}

func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}
