apiVersion: v1
kind: Service
metadata:
  name: lakesync
spec:
  selector:
    app.kubernetes.io/name: lakesync
  ports:
    - {name: http, port: 80, targetPort: http}
