apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: filterd
  labels: {app.kubernetes.io/name: filterd}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: filterd}
