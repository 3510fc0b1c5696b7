apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: lakesync
  annotations:
    # ?wait holds an answer for up to 220 s. Other controllers have their own name for this.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "240"
spec:
  ingressClassName: webapprouting.kubernetes.azure.com
  tls:
    - hosts: [lakesync.example.com]
      secretName: lakesync-tls
  rules:
    - host: lakesync.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: lakesync
                port: {name: http}
