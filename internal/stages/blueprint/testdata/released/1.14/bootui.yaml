version: 1
name: released
talos:
  version: v1.14.0
  kubernetesVersion: v1.37.0
  nodes:
    - {name: cp, role: controlplane, address: 192.0.2.11, disk: {serial: S1, size: ">= 100GB"}}
    - {name: worker, role: worker, address: 192.0.2.21, disk: /dev/sda}
