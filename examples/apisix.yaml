# A canary behind Apache APISIX. Glidepath sets the weights of the rule's backends.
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
      stableService: web-stable
      canaryService: web-canary
      trafficRouting:
        managedRoutes:
          - name: testers
        apisix:
          route:
            name: web
            rules: [primary]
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
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata:
  name: web
spec:
  http:
    - name: primary
      match:
        hosts: [web.example.com]
        paths: ['/*']
      backends:
        - { serviceName: web-stable, servicePort: 80, weight: 100 }
        - { serviceName: web-canary, servicePort: 80, weight: 0 }
