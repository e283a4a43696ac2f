apiVersion: apps/v1
kind: Deployment
metadata:
  name: filterd
  labels: {app.kubernetes.io/name: filterd}
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: filterd}
  strategy:
    type: RollingUpdate
    # A surge would wait for ever in a cluster that has no spare GPU.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: filterd}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Service links would set FILTERD_PORT to tcp://ADDRESS:PORT, which filterd reads as --port.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Longer than the drain delay and the drain timeout together.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: filterd}
      containers:
        - name: filterd
          image: filterd:gpu
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,video"}
            # Keeps serving while the pod's removal reaches every node and ingress.
            - {name: FILTERD_DRAIN_DELAY, value: "10"}
            - name: FILTERD_TOKEN
              valueFrom:
                secretKeyRef: {name: filterd, key: token, optional: true}
          resources:
            # A node of 4 vCPUs and 15 GB can allocate about 3.9 and 12Gi, and its own pods take some.
            requests: {cpu: "3", memory: 10Gi, nvidia.com/gpu: "1"}
            limits: {memory: 10Gi, nvidia.com/gpu: "1"}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
