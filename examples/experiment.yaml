# Runs two versions side by side until a check of the new one has passed.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke-test
spec:
  args:
    - name: service
    - name: hash
  metrics:
    - name: smoke-test
      provider:
        job:
          spec:
            backoffLimit: 0
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: test
                    image: busybox:1.37
                    # Put your own test here. Its exit code is the verdict.
                    command: [echo, 'testing {{args.hash}} at http://{{args.service}}']
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata:
  name: compare
spec:
  scaleDownDelaySeconds: 5
  templates:
    - name: baseline
      selector:
        matchLabels: { app: compare, version: baseline }
      template:
        metadata:
          labels: { app: compare, version: baseline }
        spec:
          containers:
            - name: web
              image: nginx:1.27-alpine
    - name: candidate
      service: {}
      selector:
        matchLabels: { app: compare, version: candidate }
      template:
        metadata:
          labels: { app: compare, version: candidate }
        spec:
          containers:
            - name: web
              image: nginx:1.28-alpine
              ports:
                - containerPort: 80
  analyses:
    - name: smoke-test
      templateName: smoke-test
      requiredForCompletion: true
      args:
        - name: service
          value: '{{templates.candidate.replicaset.name}}'
        - name: hash
          value: '{{templates.candidate.podTemplateHash}}'
