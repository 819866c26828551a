version: v1alpha1
debug: false
persist: true
machine:
    type: controlplane
    token: nokey0.throwaway0000000
    ca:
        crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
        key: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
    certSANs:
        - 192.0.2.11
    kubelet:
        image: ghcr.io/siderolabs/kubelet:v1.36.3
        defaultRuntimeSeccompProfileEnabled: true
        disableManifestsDirectory: true
    network: {}
    install:
        disk: /dev/sda
        image: factory.talos.dev/metal-installer/376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba:v1.13.9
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
    secretboxEncryptionSecret: THROWAWAY-not-a-real-key
    ca:
        crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
        key: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
    aggregatorCA:
        crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
        key: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
    serviceAccount:
        key: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
    apiServer:
        image: registry.k8s.io/kube-apiserver:v1.36.3
        certSANs:
            - 192.0.2.11
        admissionControl:
            - name: PodSecurity
              configuration:
                apiVersion: pod-security.admission.config.k8s.io/v1alpha1
                defaults:
                    audit: restricted
                    audit-version: latest
                    enforce: baseline
                    enforce-version: latest
                    warn: restricted
                    warn-version: latest
                exemptions:
                    namespaces:
                        - kube-system
                    runtimeClasses: []
                    usernames: []
                kind: PodSecurityConfiguration
        auditPolicy:
            apiVersion: audit.k8s.io/v1
            kind: Policy
            rules:
                - level: Metadata
        extraArgs:
            service-account-issuer:
                - a
                - b
    controllerManager:
        image: registry.k8s.io/kube-controller-manager:v1.36.3
    proxy:
        image: registry.k8s.io/kube-proxy:v1.36.3
    scheduler:
        image: registry.k8s.io/kube-scheduler:v1.36.3
    discovery:
        enabled: true
        registries:
            kubernetes:
                disabled: true
            service: {}
    etcd:
        ca:
            crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
            key: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
    allowSchedulingOnControlPlanes: true
---
apiVersion: v1alpha1
kind: HostnameConfig
auto: "off"
hostname: cp
---
apiVersion: v1alpha1
kind: EnvironmentConfig
variables:
    A: a
