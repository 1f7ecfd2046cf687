# Releases an edit of a ConfigMap in steps, as it would a new image. It needs the chart's versionedConfig.enabled=true.
#   kubectl patch configmap greeting -p '{"data":{"index.html":"Hello again"}}'
#   glidepath promote versioned-config   # Or abort, which leaves only pods with the old page.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
  labels:
    glidepath.dev/versioned: 'true' # Lets Glidepath watch it and copy it.
data:
  index.html: Hello
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: versioned-config
  annotations:
    glidepath.dev/versioned-config: greeting # Join several names with commas.
spec:
  replicas: 4
  selector:
    matchLabels:
      app: versioned-config
  template:
    metadata:
      labels:
        app: versioned-config
    spec:
      containers:
        - name: nginx
          image: nginx:1.27-alpine
          readinessProbe:
            httpGet: { path: /, port: 80 }
          volumeMounts:
            - { name: pages, mountPath: /usr/share/nginx/html }
      volumes:
        - name: pages
          configMap:
            name: greeting # Each revision's pods get a copy of their own in its place.
  strategy:
    canary:
      steps:
        - setWeight: 25
        - pause: {}
