# An app of one pod that `glidepath restart web` replaces with no gap in service. See docs/restart.md.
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
  replicas: 1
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
          # The old pod stays until the new one passes this.
          readinessProbe:
            tcpSocket:
              port: 8080
          # Keeps serving until the proxy has heard that the pod is going.
          lifecycle:
            preStop:
              sleep:
                seconds: 5
  strategy:
    # If two of these pods must never run together, set maxSurge: 0 here.
    canary: {}
