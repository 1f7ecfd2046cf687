# Two Rollouts that take each step together, and abort together.
# For a release, change the images and the release's name in both, and apply the file. Then:
#   glidepath promote web   # It waits for api.
#   glidepath promote api   # Or abort either, which aborts both.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
  annotations:
    glidepath.dev/group: web,api # The same on every member.
    glidepath.dev/release: '1.27' # A new name for each release, and the same on every member.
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
        - name: nginx
          image: nginx:1.27-alpine
          readinessProbe:
            httpGet: { path: /, port: 80 }
  strategy:
    canary:
      steps: # Every member has the same number of steps.
        - setWeight: 25
        - pause: {}
        - setWeight: 50
        - pause: { duration: 2s }
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: api
  annotations:
    glidepath.dev/group: web,api
    glidepath.dev/release: '1.27'
spec:
  replicas: 4
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
        - name: nginx
          image: nginx:1.27-alpine
          readinessProbe:
            httpGet: { path: /, port: 80 }
  strategy:
    canary:
      steps:
        - setWeight: 25
        - pause: {}
        - setWeight: 50
        - pause: { duration: 2s }
