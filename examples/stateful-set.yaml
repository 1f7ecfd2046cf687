# Releases a StatefulSet's four pods in steps. The StatefulSet stays yours: edit its template, and steer the Rollout.
#   kubectl set image statefulset/db redis=redis:7.4.2-alpine
#   glidepath promote db   # Or abort, which takes the pod back, but not what it wrote to its volume.
apiVersion: v1
kind: Service
metadata:
  name: db
spec:
  clusterIP: None
  selector:
    app: db
  ports:
    - port: 6379
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: db
spec:
  maxUnavailable: 1 # Pods leave by eviction, so this holds.
  selector:
    matchLabels:
      app: db
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec: # Leave updateStrategy.rollingUpdate.partition out. Glidepath keeps it.
  replicas: 4
  serviceName: db
  selector:
    matchLabels:
      app: db
  template:
    metadata:
      labels:
        app: db
    spec:
      containers:
        - name: redis
          image: redis:7.4.1-alpine
          readinessProbe:
            tcpSocket: { port: 6379 }
          lifecycle:
            preStop:
              exec: { command: [sleep, '1'] } # Lets the Service drop the pod first.
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: db
spec:
  workloadRef: { apiVersion: apps/v1, kind: StatefulSet, name: db }
  strategy:
    canary:
      steps:
        - setWeight: 25 # One pod of four, db-3.
        - pause: {}
        - setWeight: 50
        - pause: { duration: 5s } # Then the other two. The last pod is the point of no return.
