apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: filterd
  labels: {app.kubernetes.io/name: filterd}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: filterd}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    # No thread spins, so CPU time follows the traffic even on a GPU, and it needs no metrics adapter.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # A GPU node takes minutes to come back.
    scaleDown: {stabilizationWindowSeconds: 600}
