# A canary behind an AWS load balancer. The ping and pong Services take turns at being stable.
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
      pingPong:
        pingService: web-ping
        pongService: web-pong
      trafficRouting:
        managedRoutes:
          - name: testers
        alb:
          ingress: web
          rootService: web
          servicePort: 80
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
  name: web-ping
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
  name: web-pong
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
spec:
  ingressClassName: alb
  rules:
    - http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web
                port:
                  name: use-annotation
