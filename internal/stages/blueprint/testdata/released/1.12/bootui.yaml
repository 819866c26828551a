version: 1
name: released
talos:
  version: v1.12.6
  kubernetesVersion: v1.35.2
  cni: none
  kubeProxy: false
  extensions: [iscsi-tools]
  nodes:
    - {name: cp, role: controlplane, address: 192.0.2.11, disk: {serial: S1, size: ">= 100GB"}}
    - {name: worker, role: worker, address: 192.0.2.21, disk: /dev/sda}
apps:
  - {name: cni, cni: true, wait: {resource: node/cp, condition: Ready}}
