# Moves four pods to a new image in stages. The first deploy skips the steps. To see them:
#   kubectl argo rollouts set image canary nginx=nginx:1.28-alpine
#   kubectl argo rollouts promote canary
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: canary
spec:
  replicas: 4
  selector:
    matchLabels:
      app: canary
  template:
    metadata:
      labels:
        app: canary
    spec:
      containers:
        - name: nginx
          image: nginx:1.27-alpine
          readinessProbe:
            httpGet: { path: /, port: 80 }
  strategy:
    canary:
      steps:
        - setWeight: 25 # With no router, the weight is the share of pods: one of four.
        - pause: {} # Waits for a promote or an abort.
        - setWeight: 50
        - pause: { duration: 5s } # Ends by itself, and then every pod is updated.
