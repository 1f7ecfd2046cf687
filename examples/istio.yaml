# A canary behind Istio. Glidepath sets the route's weights, and pins each subset to a revision.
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
  strategy:
    canary:
      trafficRouting:
        managedRoutes:
          - name: testers
        istio:
          virtualService:
            name: web
            routes: [primary]
          destinationRule:
            name: web
            stableSubsetName: stable
            canarySubsetName: canary
      steps:
        - setWeight: 20
        - setHeaderRoute:
            name: testers
            match:
              - headerName: x-canary
                headerValue:
                  exact: 'yes'
        - pause: {}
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
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata:
  name: web
spec:
  hosts: [web]
  http:
    - name: primary
      route:
        - destination: { host: web, subset: stable }
          weight: 100
        - destination: { host: web, subset: canary }
          weight: 0
---
apiVersion: networking.istio.io/v1alpha3
kind: DestinationRule
metadata:
  name: web
spec:
  host: web
  subsets:
    - name: stable
      labels: { app: web }
    - name: canary
      labels: { app: web }
