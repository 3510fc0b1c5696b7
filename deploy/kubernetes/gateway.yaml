# The controller starts its proxy in the gateway's namespace. That is not the service's, whose
# `restricted` policy refuses Istio's proxy unless it is given a seccomp profile.
apiVersion: v1
kind: Namespace
metadata:
  name: lakesync-gateway
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: lakesync
  namespace: lakesync-gateway
spec:
  gatewayClassName: approuting-istio # AKS's. `kubectl get gatewayclass` lists yours.
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      hostname: lakesync.example.com
      tls:
        mode: Terminate
        certificateRefs:
          - {name: lakesync-tls}
      allowedRoutes:
        namespaces:
          from: Selector
          selector:
            matchLabels:
              kubernetes.io/metadata.name: lakesync
