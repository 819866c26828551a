package kubelet

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	startDelay = time.Second
	// troubleInterval is how often a pod in trouble is tried again.
	troubleInterval = time.Second
	// warningInterval is how often a warning is repeated while its cause lasts.
	warningInterval = 5 * time.Second
)

// podProgress is what a kubelet remembers about a pod. Only the worker that
// holds the pod's task touches it.
type podProgress struct {
	// since is when the pod's network was there for it, or when its trouble began.
	since    time.Time
	troubled bool
	warnedAt time.Time
	warnings map[warning]*corev1.Event
}

func (s *Simulator) syncPod(ctx context.Context, t task) error {
	pod, err := s.cache.Core().V1().Pods().Lister().Pods(t.Namespace).Get(t.Name)
	if err != nil {
		return gone(err)
	}
	node, running := s.Fleet.Get(pod.Spec.NodeName)
	switch {
	case !running:
		return nil
	case pod.DeletionTimestamp != nil:
		return s.finishDeletion(ctx, pod)
	case pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		return nil
	}

	stored, _ := s.progress.LoadOrStore(pod.UID, &podProgress{warnings: map[warning]*corev1.Event{}})
	progress := stored.(*podProgress)
	problem, again := s.advance(pod, node, progress)
	if again > 0 {
		s.queue.AddAfter(t, again)
	}
	s.warn(ctx, pod, problem, progress)

	wanted := pod.DeepCopy()
	wanted.Status = statusOf(pod, problem, time.Since(progress.since))
	wanted.Status.HostIP, wanted.Status.HostIPs = node.Address.String(), []corev1.HostIP{{IP: node.Address.String()}}
	for i, c := range wanted.Status.ContainerStatuses {
		if c.State.Running != nil { // a reboot makes new containers
			wanted.Status.ContainerStatuses[i].ContainerID = fmt.Sprintf("containerd://%x", sha256.Sum256(fmt.Append(nil, node.BootID, pod.UID, c.Name)))
		}
	}
	if wanted.Status.PodIP == "" && (problem == nil || problem.container != "") {
		wanted.Status.PodIP = s.newPodAddress()
		wanted.Status.PodIPs = []corev1.PodIP{{IP: wanted.Status.PodIP}}
	}
	if equality.Semantic.DeepEqual(wanted.Status, pod.Status) {
		return nil
	}
	_, err = s.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, wanted, metav1.UpdateOptions{})
	return gone(err)
}

// advance says what keeps a pod from being ready now, and when to look again.
func (s *Simulator) advance(pod *corev1.Pod, node Node, progress *podProgress) (*trouble, time.Duration) {
	if s.awaitsNetwork(pod) {
		progress.since = time.Time{}
		return noNetwork(), 0
	}
	if left := s.pull(pod, node); left > 0 {
		progress.since, progress.troubled = time.Time{}, false
		return starting(), left
	}
	if progress.since.IsZero() {
		progress.since = time.Now()
	}
	if left := delayOf(pod) - time.Since(progress.since); left > 0 && !progress.troubled && pod.Status.Phase == corev1.PodPending {
		return starting(), left
	}
	problem := s.troubleOf(pod)
	if problem == nil {
		return nil, 0
	}
	if !progress.troubled {
		progress.since, progress.troubled = time.Now(), true
	}
	return problem, troubleInterval
}

// pull returns how long a new pod still waits for the images that its node lacks.
func (s *Simulator) pull(pod *corev1.Pod, node Node) (left time.Duration) {
	if pod.Status.Phase != corev1.PodPending || s.imageTrouble(pod) != nil {
		return 0
	}
	for _, c := range containersOf(pod) {
		left = max(left, node.Images.Pull(c.Image))
	}
	return left
}

func (s *Simulator) awaitsNetwork(pod *corev1.Pod) bool {
	if pod.Spec.HostNetwork || installsCNI(pod) || pod.Status.PodIP != "" {
		return false
	}
	node, err := s.cache.Core().V1().Nodes().Lister().Get(pod.Spec.NodeName)
	return err != nil || !nodeReady(node)
}

func delayOf(pod *corev1.Pod) time.Duration {
	if isMirror(pod) {
		return 0
	}
	if delay, err := time.ParseDuration(pod.Annotations[delayAnnotation]); err == nil {
		return delay
	}
	return startDelay
}

// newPodAddress serves pods on the host's network too, because a loopback
// address cannot be a Service's endpoint. Nothing dials these addresses.
func (s *Simulator) newPodAddress() string {
	for {
		n := s.podAddresses.Add(1)
		address := fmt.Sprintf("10.244.%d.%d", n/250%256, n%250+2)
		if len(s.pods(byAddress, address)) == 0 {
			return address
		}
	}
}

func (s *Simulator) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil // only finalizers hold it
	}
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	return gone(s.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options))
}

// warn records a trouble's events. Like a kubelet, it drops those that fail.
func (s *Simulator) warn(ctx context.Context, pod *corev1.Pod, problem *trouble, progress *podProgress) {
	if problem == nil {
		return
	}
	due := time.Since(progress.warnedAt) >= warningInterval
	events := s.client.CoreV1().Events(pod.Namespace)
	for _, w := range problem.warnings {
		event, repeated := progress.warnings[w]
		if repeated && !due {
			continue
		}
		if !repeated {
			event = newEvent(pod, problem.container, w)
			progress.warnings[w] = event
		}
		event.Count++
		event.LastTimestamp, progress.warnedAt = metav1.Now(), time.Now()
		// Events are among the few kinds that an update creates.
		_, _ = events.Update(ctx, event, metav1.UpdateOptions{})
	}
}

func newEvent(pod *corev1.Pod, container string, w warning) *corev1.Event {
	subject := corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
	if container != "" {
		subject.FieldPath = "spec.containers{" + container + "}"
	}
	id := fnv.New64a()
	_, _ = fmt.Fprint(id, pod.UID, w)
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: fmt.Sprintf("%s.%x", pod.Name, id.Sum64())},
		InvolvedObject: subject,
		Type:           corev1.EventTypeWarning,
		Reason:         w.reason,
		Message:        w.message,
		Source:         corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
		FirstTimestamp: metav1.Now(),
	}
}
