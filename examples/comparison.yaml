# A canary that is compared with the stable pods. It is rolled back if it serves clearly more errors than they do.
# Prometheus must copy the pod label rollouts-pod-template-hash onto the series that it scrapes.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: compare
spec:
  args:
    - name: canary-hash
    - name: stable-hash
  metrics:
    - name: errors
      # Leaves out the requests that meet cold pods.
      initialDelay: 1m
      provider:
        plugin:
          glidepath/compare:
            prometheus:
              address: http://prometheus.monitoring:9090
            canary: '{{args.canary-hash}}'
            baseline: '{{args.stable-hash}}'
            bad: sum(increase(http_requests_total{rollouts_pod_template_hash="$hash", status=~"5.."}[$elapsed]))
            total: sum(increase(http_requests_total{rollouts_pod_template_hash="$hash"}[$elapsed]))
            # A canary with twice the stable pods' error rate, or more, is not to pass,
            tolerate: 2
            # unless its own rate is below this.
            floor: 0.1%
            timeout: 30m
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: web:1
          ports:
            - containerPort: 8080
          # Keeps serving until the proxy has heard that the pod is going.
          lifecycle:
            preStop:
              sleep:
                seconds: 5
  strategy:
    canary:
      steps:
        - setWeight: 25
        - analysis:
            templates:
              - templateName: compare
            args:
              - name: canary-hash
                valueFrom:
                  podTemplateHashValue: Latest
              - name: stable-hash
                valueFrom:
                  podTemplateHashValue: Stable
