# A canary that is rolled back if it serves errors, but waits for a person if Prometheus is down. See docs/on-error.md.
# Prometheus must copy the pod label rollouts-pod-template-hash onto the series that it scrapes.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: success-rate
spec:
  args:
    - name: pod-hash
  metrics:
    - name: success-rate
      initialDelay: 1m
      interval: 1m
      count: 5
      failureLimit: 1
      # The fifth error in a row ends the analysis in Error. Errors are 10 s apart.
      consecutiveErrorLimit: 4
      successCondition: result[0] >= 0.99
      provider:
        prometheus:
          address: http://prometheus.monitoring:9090
          # With no requests, "> 0" makes the result empty, which waits for data and is then inconclusive.
          query: |
            sum(rate(http_requests_total{rollouts_pod_template_hash="{{args.pod-hash}}", status!~"5.."}[1m]))
            /
            (sum(rate(http_requests_total{rollouts_pod_template_hash="{{args.pod-hash}}"}[1m])) > 0)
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
  annotations:
    glidepath.dev/on-error: pause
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
              - templateName: success-rate
            args:
              - name: pod-hash
                valueFrom:
                  podTemplateHashValue: Latest
