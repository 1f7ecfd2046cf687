# A canary that an HPA sizes, even in the middle of an update:
#   kubectl argo rollouts set image canary-hpa nginx=nginx:1.28-alpine
#   kubectl argo rollouts promote canary-hpa
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: canary-hpa
spec:
  scaleTargetRef:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: canary-hpa
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: canary-hpa
spec:
  # No replicas here: every apply would undo what the HPA has set.
  selector:
    matchLabels:
      app: canary-hpa
  template:
    metadata:
      labels:
        app: canary-hpa
    spec:
      containers:
        - name: nginx
          image: nginx:1.27-alpine
          resources:
            requests: { cpu: 50m } # Utilization is measured against this.
          readinessProbe:
            httpGet: { path: /, port: 80 }
  strategy:
    canary:
      steps:
        - setWeight: 50
        - pause: {}
