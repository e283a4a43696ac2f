apiVersion: v1
kind: Service
metadata:
  name: filterd
  labels: {app.kubernetes.io/name: filterd}
spec:
  selector: {app.kubernetes.io/name: filterd}
  ports:
    - {name: http, port: 8080, targetPort: http, appProtocol: http}
