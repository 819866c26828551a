package kubelet

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

const (
	byNode    = "node"
	byAddress = "address"

	// kindConfigMap is only watched: pods that miss one look again by themselves.
	kindConfigMap kind = "ConfigMap"
)

func podIndexes() cache.Indexers {
	return cache.Indexers{
		byNode:    func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Spec.NodeName}, nil },
		byAddress: func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Status.PodIP}, nil },
	}
}

// watch returns informers, not yet running, that queue whatever changes.
func (s *Simulator) watch() map[kind]cache.SharedIndexInformer {
	core, admission := s.cache.Core().V1(), s.cache.Admissionregistration().V1()
	watched := map[kind]cache.SharedIndexInformer{
		kindNode:       core.Nodes().Informer(),
		kindPod:        core.Pods().Informer(),
		kindService:    core.Services().Informer(),
		kindClaim:      core.PersistentVolumeClaims().Informer(),
		kindConfigMap:  core.ConfigMaps().Informer(),
		kindRequest:    s.cache.Certificates().V1().CertificateSigningRequests().Informer(),
		kindValidating: admission.ValidatingWebhookConfigurations().Informer(),
		kindMutating:   admission.MutatingWebhookConfigurations().Informer(),
	}
	for k, informer := range watched {
		// Adding a handler fails only on an informer that has stopped.
		_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { s.changed(k, object) },
			UpdateFunc: func(_, object any) { s.changed(k, object) },
			DeleteFunc: func(object any) { s.deleted(k, object) },
		})
	}
	return watched
}

func (s *Simulator) changed(k kind, object any) {
	name, err := cache.DeletionHandlingObjectToName(object)
	if err != nil || k == kindConfigMap {
		return
	}
	s.queue.Add(task{k, name})
	switch object := object.(type) {
	case *corev1.Node:
		s.queuePodsOn(object.Name)
		s.queue.Add(named(kindRequest, requestPrefix+object.Name))
	case *corev1.Pod:
		if object.Spec.NodeName != "" && (installsCNI(object) || isMirror(object)) {
			s.queue.Add(named(kindNode, object.Spec.NodeName))
		}
		if object.Annotations[playsAnnotation] != "" {
			s.queue.Add(task{kindFlux, name})
		}
	}
}

func (s *Simulator) deleted(k kind, object any) {
	if pod, ok := object.(*corev1.Pod); ok {
		s.progress.Delete(pod.UID)
	}
	s.changed(k, object)
}

func (s *Simulator) queueEverything(watched map[kind]cache.SharedIndexInformer) {
	for k, informer := range watched {
		for _, object := range informer.GetStore().List() {
			s.changed(k, object)
		}
	}
	for _, node := range s.Fleet.filter(func(Node) bool { return true }) {
		s.queue.Add(named(kindNode, node.Name))
	}
	s.queue.Add(named(kindAPIService, ""))
}

func (s *Simulator) queuePodsOn(node string) {
	for _, pod := range s.pods(byNode, node) {
		s.queue.Add(task{kindPod, cache.MetaObjectToName(pod)})
	}
}

func (s *Simulator) pods(index, value string) []*corev1.Pod {
	objects, _ := s.cache.Core().V1().Pods().Informer().GetIndexer().ByIndex(index, value) // both indexes exist
	pods := make([]*corev1.Pod, len(objects))
	for i, object := range objects {
		pods[i] = object.(*corev1.Pod)
	}
	return pods
}
