package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"bootui/internal/cluster"
)

// InspectNodes says why nodes are not Ready: what their kubelets report, what
// ails the network plugin, and which of their certificates await approval.
func (c *Client) InspectNodes(ctx context.Context, set NodeSet) []cluster.Finding {
	ctx = Impatient(ctx)
	_, err := c.NodesReady(ctx, set)
	unready, ok := errors.AsType[*cluster.NotReadyError](err)
	if !ok {
		return nil
	}
	in := c.newInspection()
	plugins, listed := in.networkPlugins(ctx)
	for _, f := range unready.Objects[:min(len(unready.Objects), maxWalked)] {
		if f.Reason == cluster.ReasonNotReady {
			f.CNIs, f.NoCNI = plugins, listed && len(plugins) == 0
		}
		in.add(f)
	}
	in.certificateRequests(ctx)
	return in.findings
}

// networkPlugins looks into the DaemonSets that install a CNI configuration, and names them.
func (in *inspection) networkPlugins(ctx context.Context) (names []string, listed bool) {
	list, err := in.typed.AppsV1().DaemonSets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, false
	}
	installsCNI := func(v corev1.Volume) bool { return v.HostPath != nil && strings.Contains(v.HostPath.Path, "/cni") }
	for _, set := range list.Items {
		if slices.ContainsFunc(set.Spec.Template.Spec.Volumes, installsCNI) {
			names = append(names, set.Namespace+"/"+set.Name)
			in.object(ctx, Ref("apps/v1", "DaemonSet", set.Namespace, set.Name))
		}
	}
	return names, true
}

// nodes lists those that are not Ready, as background to a pod that has no node.
func (in *inspection) nodes(ctx context.Context) {
	if !in.first("nodes") {
		return
	}
	_, err := in.NodesReady(ctx, NodeSet{All: true})
	if unready, ok := errors.AsType[*cluster.NotReadyError](err); ok {
		in.findings = append(in.findings, unready.Objects[:min(len(unready.Objects), maxPods)]...)
	}
}

func (in *inspection) certificateRequests(ctx context.Context) {
	if !in.first("certificate requests") {
		return
	}
	list, err := in.typed.CertificatesV1().CertificateSigningRequests().List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, csr := range list.Items {
		if len(csr.Status.Conditions) == 0 && strings.Contains(csr.Spec.SignerName, "kubelet") && in.first("request by "+csr.Spec.Username) {
			in.add(cluster.Finding{
				Kind: "CertificateSigningRequest", Name: csr.Name, Reason: cluster.ReasonCSRPending,
				Part: csr.Spec.SignerName, Node: strings.TrimPrefix(csr.Spec.Username, "system:node:"), Message: csr.Spec.Username + " asks for a certificate",
			})
		}
	}
}

// webhook is what validating and mutating webhooks have in common.
type webhook struct {
	name   string
	client admissionv1.WebhookClientConfig
	rules  []admissionv1.RuleWithOperations
	policy *admissionv1.FailurePolicyType
}

// webhooks looks into those that stand between the cluster and a missing
// object, or that a finding blames.
func (in *inspection) webhooks(ctx context.Context, missing []Object) {
	var blamed string
	for _, f := range in.findings {
		if strings.Contains(f.Message, "webhook") {
			blamed += f.Message
		}
	}
	if len(missing) == 0 && blamed == "" {
		return
	}
	for _, hook := range in.listWebhooks(ctx) {
		if hook.client.Service == nil || hook.policy != nil && *hook.policy == admissionv1.Ignore {
			continue
		}
		if !strings.Contains(blamed, hook.name) && !slices.ContainsFunc(missing, func(obj Object) bool { return in.guards(ctx, hook, obj) }) {
			continue
		}
		f := cluster.Finding{Kind: cluster.KindWebhook, Name: hook.name}
		switch service := hook.client.Service; {
		case !in.service(ctx, service.Namespace, service.Name):
			f.Reason, f.Message = cluster.ReasonWebhookNoEndpoints, fmt.Sprintf("its service %s/%s has no ready pod", service.Namespace, service.Name)
		case len(hook.client.CABundle) == 0:
			f.Reason, f.Message = cluster.ReasonWebhookNoCABundle, "its caBundle is empty"
		default:
			continue
		}
		in.add(f)
	}
}

func (in *inspection) listWebhooks(ctx context.Context) (hooks []webhook) {
	admission := in.typed.AdmissionregistrationV1()
	if list, err := admission.MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{}); err == nil {
		for _, item := range list.Items {
			for _, h := range item.Webhooks {
				hooks = append(hooks, webhook{h.Name, h.ClientConfig, h.Rules, h.FailurePolicy})
			}
		}
	}
	if list, err := admission.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{}); err == nil {
		for _, item := range list.Items {
			for _, h := range item.Webhooks {
				hooks = append(hooks, webhook{h.Name, h.ClientConfig, h.Rules, h.FailurePolicy})
			}
		}
	}
	return hooks
}

func (in *inspection) guards(ctx context.Context, hook webhook, obj Object) bool {
	covers := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return n == name || n == "*" || n == "*/*" })
	}
	return slices.ContainsFunc(hook.rules, func(rule admissionv1.RuleWithOperations) bool {
		if !covers(rule.APIGroups, obj.GroupVersionKind().Group) {
			return false
		}
		at, err := in.locate(ctx, obj)
		return err == nil && covers(rule.Resources, at.resource.Resource)
	})
}

// service reports whether a Service has a ready pod, and if not, looks into its pods.
func (in *inspection) service(ctx context.Context, namespace, name string) (serving bool) {
	list, err := in.typed.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name})
	if err != nil {
		return true // for all that is known
	}
	for _, slice := range list.Items {
		if slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready }) {
			return true
		}
	}
	service, err := in.typed.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || len(service.Spec.Selector) == 0 || !in.first("service "+namespace+"/"+name) {
		return false
	}
	pods, err := in.typed.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector), Limit: maxPods})
	if err == nil {
		for i := range pods.Items {
			in.pod(ctx, &pods.Items[i])
		}
	}
	return false
}

// apiServices reports the aggregated APIs that are down, if one can be to
// blame: for a namespace that will not go, or for a kind that it serves.
func (in *inspection) apiServices(ctx context.Context, objects []Object) {
	stuck := slices.ContainsFunc(in.findings, func(f cluster.Finding) bool {
		return f.Kind == "Namespace" && f.Reason == cluster.ReasonTerminating
	})
	groups := map[string]bool{}
	for _, obj := range objects {
		if tierOf(obj) == tierCustom {
			groups[obj.GroupVersionKind().Group] = true
		}
	}
	if !stuck && len(groups) == 0 {
		return
	}
	list, err := in.dynamic.Resource(apiServices).List(ctx, metav1.ListOptions{LabelSelector: "!" + automanagedLabel})
	if err != nil {
		return
	}
	for _, api := range list.Items {
		if available := conditionOf(&api, "Available"); available.status == "False" && (stuck || groups[text(&api, "spec", "group")]) {
			in.service(ctx, text(&api, "spec", "service", "namespace"), text(&api, "spec", "service", "name"))
			in.add(about(&api, cluster.ReasonAPIServiceUnavailable, available.reason+": "+available.message))
		}
	}
}
