# A canary behind Traefik that grows from 10 pods to no more than 12. See docs/max-surge.md.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
spec:
  replicas: 10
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
      # Stable gives up pods as its traffic goes, and the canary grows into that room.
      dynamicStableScale: true
      maxSurge: 20%
      stableService: web-stable
      canaryService: web-canary
      trafficRouting:
        traefik:
          weightedTraefikServiceName: web
      steps:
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
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata:
  name: web
spec:
  weighted:
    services:
      - name: web-stable
        port: 80
        weight: 100
      - name: web-canary
        port: 80
        weight: 0
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: web
spec:
  entryPoints: [web]
  routes:
    - kind: Rule
      match: Host(`web.example.com`)
      services:
        - kind: TraefikService
          name: web
