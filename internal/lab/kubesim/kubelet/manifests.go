package kubelet

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/host"
	"bootui/internal/lab/release"
)

const (
	inventoryName       = "talos-bootstrap-manifests-inventory"
	inventoryAnnotation = "config.k8s.io/owning-inventory"
	talosManager        = "talos"
)

// applyManifests creates what Talos would. Like Talos, it never changes or deletes an object that exists.
func (s *Simulator) applyManifests(ctx context.Context) error {
	from := s.Fleet.lastDeployer()
	if from == s.applied {
		return nil
	}
	manifests, unread := host.Manifests(from.config)
	groups, err := restmapper.GetAPIGroupResources(s.client.Discovery())
	if err != nil {
		return err
	}
	inventory, err := s.openInventory(ctx, from.talosVersion)
	if err != nil {
		return err
	}
	// One pass may only make the namespaces and kinds that the next one needs.
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for _, manifest := range manifests {
		for _, object := range manifest.Objects {
			err = errors.Join(err, s.create(ctx, mapper, object, inventory))
		}
	}
	if inventory != nil {
		_, failed := s.client.CoreV1().ConfigMaps(inventory.Namespace).Update(ctx, inventory, metav1.UpdateOptions{})
		err = errors.Join(err, failed)
	}
	if err = errors.Join(unread, err); err == nil {
		s.applied = from
	}
	return err
}

// openInventory returns nil for a release that keeps none.
func (s *Simulator) openInventory(ctx context.Context, talosVersion string) (inventory *corev1.ConfigMap, err error) {
	if r, _ := release.Parse(talosVersion); !r.KeepsManifestInventory() {
		return inventory, nil
	}
	configMaps := s.client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	if inventory, err = configMaps.Get(ctx, inventoryName, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		inventory, err = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: inventoryName}}, metav1.CreateOptions{})
	}
	if err == nil && inventory.Data == nil {
		inventory.Data = map[string]string{}
	}
	return inventory, err
}

// create lists an object in the inventory, even one that it did not make. One that is listed is not made again.
func (s *Simulator) create(ctx context.Context, mapper meta.RESTMapper, object *unstructured.Unstructured, inventory *corev1.ConfigMap) error {
	kind := object.GroupVersionKind()
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	key := fmt.Sprintf("%s_%s_%s_%s", object.GetNamespace(), strings.ReplaceAll(object.GetName(), ":", "__"), kind.Group, kind.Kind)
	if inventory != nil {
		if _, listed := inventory.Data[key]; listed {
			return nil
		}
		if err := unstructured.SetNestedField(object.Object, inventoryName, "metadata", "annotations", inventoryAnnotation); err != nil {
			return err
		}
	}
	objects := s.dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace())
	switch _, err = objects.Get(ctx, object.GetName(), metav1.GetOptions{}); {
	case !apierrors.IsNotFound(err):
	case inventory == nil:
		_, err = objects.Create(ctx, object, metav1.CreateOptions{FieldManager: talosManager})
	default:
		_, err = objects.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: talosManager})
	}
	if err == nil && inventory != nil {
		inventory.Data[key] = ""
	}
	return settled(err)
}

// syncBrokenAPIService leaves behind what a half-removed metrics-server does,
// for as long as the fault lasts.
func (s *Simulator) syncBrokenAPIService(ctx context.Context) error {
	services := s.dynamic.Resource(schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"})
	if !s.Faults.Has(fault.BrokenAPIService, "") {
		return services.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: faultAnnotation + "=" + string(fault.BrokenAPIService)})
	}
	_, err := services.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1",
		"kind":       "APIService",
		"metadata":   map[string]any{"name": "v1beta1.metrics.k8s.io", "labels": map[string]any{faultAnnotation: string(fault.BrokenAPIService)}},
		"spec": map[string]any{
			"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100,
			"insecureSkipTLSVerify": true,
			"service":               map[string]any{"namespace": metav1.NamespaceSystem, "name": "metrics-server"},
		},
	}}, metav1.CreateOptions{})
	return settled(err)
}
