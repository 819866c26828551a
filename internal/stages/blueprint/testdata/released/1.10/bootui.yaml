version: 1
name: released
talos:
  version: v1.10.9
  kubernetesVersion: v1.33.6
  vip: 192.0.2.10
  nodes:
    - {name: cp, role: controlplane, address: 192.0.2.11, disk: {serial: S1, size: ">= 100GB"}}
    - {name: worker, role: worker, address: 192.0.2.21, disk: /dev/sda}
