version: v1alpha1
debug: false
persist: true
machine:
    type: worker
    token: nokey0.throwaway0000000
    ca:
        crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
        key: ""
    certSANs:
        - 192.0.2.21
    kubelet:
        image: ghcr.io/siderolabs/kubelet:v1.37.0
        defaultRuntimeSeccompProfileEnabled: true
        disableManifestsDirectory: true
    network: {}
    install:
        disk: /dev/sda
        image: factory.talos.dev/metal-installer/376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba:v1.14.0
        wipe: false
        grubUseUKICmdline: true
    features:
        diskQuotaSupport: true
        kubePrism:
            enabled: true
            port: 7445
        hostDNS:
            enabled: true
            forwardKubeDNSToHost: true
cluster:
    id: THROWAWAY-not-a-real-key
    secret: THROWAWAY-not-a-real-key
    controlPlane:
        endpoint: https://192.0.2.11:6443
    clusterName: released
    network:
        dnsDomain: cluster.local
        podSubnets:
            - 10.244.0.0/16
        serviceSubnets:
            - 10.96.0.0/12
    token: nokey0.throwaway0000000
    ca:
        crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
        key: ""
    discovery:
        enabled: true
        registries:
            kubernetes:
                disabled: true
            service: {}
---
apiVersion: v1alpha1
kind: HostnameConfig
auto: "off"
hostname: worker
