# Migrates a database before a new revision gets any pod, and runs a task at three other moments of a release.
# Each Job only prints what it would do. Put your own command in its place.
#   glidepath set image hooks nginx=nginx:1.28-alpine
#   glidepath promote hooks   # Or abort, which runs clean-up.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: migrate
spec:
  args: # Glidepath fills in those that a template declares.
    - name: image
    - name: hook-id
  metrics:
    - name: migrate
      provider:
        job:
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 600 # A hook has no other time limit.
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: migrate
                    image: '{{args.image}}' # The new revision's own.
                    command: [sh, -c, 'echo "Migration $HOOK_ID" && sleep 2']
                    env:
                      - { name: HOOK_ID, value: '{{args.hook-id}}' }
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke-test
spec:
  metrics:
    - name: smoke-test
      provider:
        job:
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 120
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: smoke-test
                    image: busybox:1.37
                    command: [echo, Testing the first pods]
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: purge-cache
spec:
  args:
    - name: stable-hash
  metrics:
    - name: purge-cache
      provider:
        job:
          spec:
            activeDeadlineSeconds: 120
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: purge-cache
                    image: busybox:1.37
                    command: [echo, 'Purging the pages of {{args.stable-hash}}']
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: clean-up
spec:
  args:
    - name: image
    - name: pod-hash
  metrics:
    - name: clean-up
      provider:
        job:
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 600 # The next migration waits for this Job.
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: clean-up
                    image: '{{args.image}}' # The aborted revision's.
                    command: [echo, 'Cleaning up after {{args.pod-hash}}']
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: hooks
  annotations: # Each names an AnalysisTemplate, and each is optional.
    glidepath.dev/before: migrate
    glidepath.dev/first-deploy: smoke-test
    glidepath.dev/after: purge-cache
    glidepath.dev/on-abort: clean-up
spec:
  replicas: 4
  selector:
    matchLabels:
      app: hooks
  template:
    metadata:
      labels:
        app: hooks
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
