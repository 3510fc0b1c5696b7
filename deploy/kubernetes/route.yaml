apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: lakesync
spec:
  parentRefs:
    - {name: lakesync, namespace: lakesync-gateway}
  hostnames: [lakesync.example.com]
  rules:
    - backendRefs:
        - {name: lakesync, port: 80}
      timeouts: {request: 240s} # ?wait holds an answer for up to 220 s.
