version: 1
name: released
talos:
  version: v1.14.0
  kubernetesVersion: v1.37.0
  cni: none
  patches:
    - {apiVersion: v1alpha1, kind: UnattendedInstallConfig, provisioning: {diskSelector: {match: disk.rotational}}}
    - {apiVersion: v1alpha1, kind: KubeFlannelCNIConfig, $patch: delete}
    - {apiVersion: v1alpha1, kind: SecurityProfileConfig, workloadIsolation: true}
    - {apiVersion: v1alpha1, kind: VolumeConfig, name: EPHEMERAL, mount: {secure: true}}
  controlPlanePatches:
    - {apiVersion: v1alpha1, kind: KubeCoreDNSConfig, image: registry.test/coredns}
    - cluster: {proxy: {$patch: delete}}
    - {apiVersion: v1alpha1, kind: KubeProxyConfig, enabled: false}
  workerPatches:
    - {apiVersion: v1alpha1, kind: KubeNodeConfig, labels: {rack: a}}
    - {apiVersion: v1alpha1, kind: KubeletConfig, $patch: delete}
    - machine: {kubelet: {extraArgs: {v: '2'}}}
  nodes:
    - {name: cp, role: controlplane, address: 192.0.2.11, disk: {serial: S1, size: ">= 100GB"}}
    - {name: worker, role: worker, address: 192.0.2.21, disk: /dev/sda}
apps:
  - {name: cni, cni: true, wait: {resource: node/cp, condition: Ready}}
