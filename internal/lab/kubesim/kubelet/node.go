package kubelet

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/internal/lab/fault"
)

const (
	kubeletPort = 10250
	// lostAfter stands for the controller manager's 50 seconds of grace.
	lostAfter = 5 * time.Second
	// signingTime is how long after the controller manager's start the first kubelets register.
	signingTime = time.Second
	// warmUpTime is how long a kubelet is not ready after a reboot.
	warmUpTime = 300 * time.Millisecond

	networkNotReady = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady " +
		"message:Network plugin returns error: cni plugin not initialized"
)

func (s *Simulator) syncNode(ctx context.Context, name string) error {
	nodes := s.client.CoreV1().Nodes()
	node, running := s.Fleet.Get(name)
	current, err := s.cache.Core().V1().Nodes().Lister().Get(name)
	switch registered := err == nil; {
	case !running && registered:
		return s.reportLost(ctx, current)
	case !running || node.Config.Machine().Kubelet().SkipNodeRegistration():
		return nil
	case !registered:
		return s.register(ctx, node)
	}
	s.lostAt.Delete(name)

	wanted := current.DeepCopy()
	applyCordon(wanted, node)
	if applyConfig(wanted, node); !equality.Semantic.DeepEqual(wanted, current) {
		_, err := nodes.Update(ctx, wanted, metav1.UpdateOptions{})
		return err
	}
	if s.fillStatus(wanted, node); !equality.Semantic.DeepEqual(wanted, current) {
		_, err := nodes.UpdateStatus(ctx, wanted, metav1.UpdateOptions{})
		return err
	}
	if node.Drain {
		return s.drain(ctx, name)
	}
	return s.mirrorStaticPods(ctx, node)
}

// register waits for the controller manager, which has to sign a new kubelet's certificate.
// So the API is ready, and DaemonSets are seen to, before there is any Node.
func (s *Simulator) register(ctx context.Context, node Node) error {
	if node.Registered || s.Faults.Has(fault.LateNodes, node.Name) || s.Faults.Has(fault.ControllersDown, "") {
		return nil
	}
	if s.admitting.Load() == nil {
		if _, err := s.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err == nil {
			s.admitting.CompareAndSwap(nil, new(time.Now()))
		}
	}
	if since := s.admitting.Load(); since == nil || time.Since(*since) < signingTime {
		s.queue.AddAfter(named(kindNode, node.Name), signingTime/4)
		return nil
	}
	fresh := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	applyConfig(fresh, node)
	s.fillStatus(fresh, node)
	_, err := s.client.CoreV1().Nodes().Create(ctx, fresh, metav1.CreateOptions{})
	return settled(err)
}

func (s *Simulator) reportLost(ctx context.Context, current *corev1.Node) error {
	if current.Annotations[ownedLabels] == "" {
		return nil // someone else's Node
	}
	missed, _ := s.lostAt.LoadOrStore(current.Name, time.Now())
	wanted := current.DeepCopy()
	if left := lostAfter - time.Since(missed.(time.Time)); left > 0 {
		s.queue.AddAfter(named(kindNode, current.Name), left)
		if s.Fleet.stoppedInOrder(current.Name) {
			setNodeCondition(wanted, corev1.NodeReady, corev1.ConditionFalse, "KubeletNotReady", "node is shutting down")
		}
	} else {
		for _, condition := range current.Status.Conditions {
			setNodeCondition(wanted, condition.Type, corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status.")
		}
	}
	if equality.Semantic.DeepEqual(wanted, current) {
		return nil
	}
	_, err := s.client.CoreV1().Nodes().UpdateStatus(ctx, wanted, metav1.UpdateOptions{})
	return gone(err)
}

func (s *Simulator) fillStatus(object *corev1.Node, node Node) {
	status := &object.Status
	warmingUp := s.warmsUp(object, node)
	status.Addresses = []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: node.Address.String()},
		{Type: corev1.NodeHostName, Address: node.Name},
	}
	status.DaemonEndpoints.KubeletEndpoint.Port = kubeletPort
	status.NodeInfo = corev1.NodeSystemInfo{
		OperatingSystem:         "linux",
		Architecture:            "amd64",
		BootID:                  node.BootID,
		OSImage:                 "Talos (" + cmp.Or(node.TalosVersion, "v1.12.6") + ")",
		ContainerRuntimeVersion: "containerd://2.1.6",
		KubeletVersion:          strings.TrimSuffix(strings.TrimSuffix(imageTag(node.Kubelet()), "-fat"), "-slim"),
	}
	status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("32"),
		corev1.ResourceMemory:           resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
		corev1.ResourcePods:             resource.MustParse("500"),
	}
	status.Allocatable = status.Capacity.DeepCopy()
	if s.Faults.Has(fault.NoRoom, node.Name) {
		status.Allocatable[corev1.ResourceMemory] = resource.MustParse("1Mi")
	}

	setNodeCondition(object, corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory", "kubelet has sufficient memory available")
	setNodeCondition(object, corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure", "kubelet has no disk pressure")
	setNodeCondition(object, corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID", "kubelet has sufficient PID available")
	switch {
	case warmingUp:
		setNodeCondition(object, corev1.NodeReady, corev1.ConditionFalse, "KubeletNotReady", "container runtime status check may not have completed yet")
	case s.hasCNI(object) && !node.NotReady:
		setNodeCondition(object, corev1.NodeReady, corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status")
	default:
		setNodeCondition(object, corev1.NodeReady, corev1.ConditionFalse, "KubeletNotReady", networkNotReady)
	}
	// A kubelet reports as it starts, even if nothing has changed.
	started := metav1.NewTime(node.KubeletStarted).Rfc3339Copy()
	for i := range status.Conditions {
		if heartbeat := &status.Conditions[i].LastHeartbeatTime; heartbeat.Before(&started) {
			*heartbeat = started
		}
	}
}

// warmsUp reports whether a kubelet has only just come back from a reboot.
func (s *Simulator) warmsUp(object *corev1.Node, node Node) bool {
	if last := object.Status.NodeInfo.BootID; last != "" && last != node.BootID {
		s.rebootedAt.Store(node.Name, time.Now())
	}
	at, rebooted := s.rebootedAt.Load(node.Name)
	if !rebooted {
		return false
	}
	left := warmUpTime - time.Since(at.(time.Time))
	if left > 0 {
		s.queue.AddAfter(named(kindNode, node.Name), left)
	}
	return left > 0
}

// hasCNI reports whether a CNI's settings are on the node. They stay there when
// the pod that wrote them goes.
func (s *Simulator) hasCNI(node *corev1.Node) bool {
	if s.Faults.Has(fault.CNINotReady, node.Name) {
		return false
	}
	return nodeReady(node) || slices.ContainsFunc(s.pods(byNode, node.Name), func(pod *corev1.Pod) bool {
		return installsCNI(pod) && (containersReady(pod) || pod.Status.Phase == corev1.PodSucceeded)
	})
}

func installsCNI(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.HostPath != nil && path.Clean(volume.HostPath.Path) == "/etc/cni/net.d"
	})
}

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func setNodeCondition(node *corev1.Node, kind corev1.NodeConditionType, status corev1.ConditionStatus, reason, message string) {
	now := metav1.Now()
	wanted := corev1.NodeCondition{Type: kind, Status: status, Reason: reason, Message: message, LastHeartbeatTime: now, LastTransitionTime: now}
	switch i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == kind }); {
	case i < 0:
		node.Status.Conditions = append(node.Status.Conditions, wanted)
	case node.Status.Conditions[i].Status != status:
		node.Status.Conditions[i] = wanted
	default:
		node.Status.Conditions[i].Reason, node.Status.Conditions[i].Message = reason, message
	}
}

// imageTag returns an image's tag, or "" if it has none.
func imageTag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	return tag
}
