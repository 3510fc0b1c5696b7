apiVersion: v1
kind: Namespace
metadata:
  name: lakesync
  labels:
    pod-security.kubernetes.io/enforce: restricted
