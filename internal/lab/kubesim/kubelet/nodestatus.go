package kubelet

// NodeStatus is what a node knows of its own standing in the cluster.
type NodeStatus struct {
	Registered, Ready, Unschedulable bool
	// PendingCSR names the kubelet's certificate request while it awaits approval.
	PendingCSR string
	// Undrained names a pod that Talos's own drain would evict, if there is one.
	Undrained string
}

// NodeStatus reads a node's standing from the simulator's cache.
func (s *Simulator) NodeStatus(name string) NodeStatus {
	object, err := s.cache.Core().V1().Nodes().Lister().Get(name)
	if err != nil {
		return NodeStatus{}
	}
	status := NodeStatus{Registered: true, Ready: nodeReady(object), Unschedulable: object.Spec.Unschedulable}
	node, running := s.Fleet.Get(name)
	status.Ready = status.Ready && object.Status.NodeInfo.BootID == node.BootID
	if running && !s.hasServingCertificate(node) {
		status.PendingCSR = requestPrefix + name
	}
	if pods := s.evictable(name); len(pods) > 0 {
		status.Undrained = pods[0].Namespace + "/" + pods[0].Name
	}
	return status
}
