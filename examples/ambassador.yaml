# A canary behind Ambassador or Emissary. Glidepath adds the Mapping web-canary while the canary has traffic.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  replicas: 5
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
      stableService: web-stable
      canaryService: web-canary
      trafficRouting:
        ambassador:
          mappings: [web]
      steps:
        - setWeight: 20
        - pause: {}
        - setWeight: 60
        - pause: {}
---
apiVersion: v1
kind: Service
metadata:
  name: web-stable
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: web-canary
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: getambassador.io/v2
kind: Mapping
metadata:
  name: web
spec:
  host: web.example.com
  prefix: /
  service: web-stable:80
