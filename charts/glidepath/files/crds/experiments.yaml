# Written by `npm run generate` from src/api/schema. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: experiments.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: Experiment
    listKind: ExperimentList
    plural: experiments
    singular: experiment
    shortNames:
      - exp
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Status
          type: string
          jsonPath: .status.phase
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.message
          priority: 1
      schema:
        openAPIV3Schema:
          description: Runs groups of pods side by side for a while, so that analyses can compare them.
          type: object
          properties:
            apiVersion:
              description: "The API group and version: argoproj.io/v1alpha1."
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata:
              type: object
            spec:
              description: What to run, and for how long.
              type: object
              properties:
                templates:
                  description: The groups of pods to compare.
                  type: array
                  items:
                    description: A group of pods.
                    type: object
                    properties:
                      name:
                        description: A name that is unique within the experiment.
                        type: string
                      replicas:
                        description: How many pods to run. 1 if unset.
                        type: integer
                        format: int32
                      service:
                        description: Creates a Service for these pods.
                        type: object
                        properties:
                          name:
                            description: Its name. The ReplicaSet's name if unset.
                            type: string
                      selector:
                        description: Selects pods by their labels. A pod must meet every part.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that a pod must have, with these values.
                            type: object
                            additionalProperties:
                              type: string
                          matchExpressions:
                            description: Tests that the labels of a pod must pass.
                            type: array
                            items:
                              description: A test of one label.
                              type: object
                              properties:
                                key:
                                  description: The label to test.
                                  type: string
                                operator:
                                  description: In, NotIn, Exists or DoesNotExist.
                                  type: string
                                values:
                                  description: The values for In and NotIn.
                                  type: array
                                  items:
                                    type: string
                              required:
                                - key
                                - operator
                        x-kubernetes-map-type: atomic
                      template:
                        description: The pods to run. A change here starts a new revision.
                        type: object
                        properties:
                          metadata:
                            description: The metadata of each pod.
                            type: object
                            properties:
                              labels:
                                description: Labels to set.
                                type: object
                                additionalProperties:
                                  type: string
                              annotations:
                                description: Annotations to set.
                                type: object
                                additionalProperties:
                                  type: string
                              creationTimestamp:
                                description: Has no use here. Accepted because generated manifests hold it.
                                type: string
                                format: date-time
                                nullable: true
                          spec:
                            description: A pod spec, as in a Deployment. See `kubectl explain pod.spec`.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                      minReadySeconds:
                        description: How long a pod must be ready to count as available.
                        type: integer
                        format: int32
                    required:
                      - name
                      - selector
                      - template
                analyses:
                  description: The analyses to run once all pods are available.
                  type: array
                  items:
                    description: An analysis to run.
                    type: object
                    properties:
                      name:
                        description: A name that is unique within the experiment.
                        type: string
                      templateName:
                        description: The name of the template.
                        type: string
                      clusterScope:
                        description: The template is a ClusterAnalysisTemplate.
                        type: boolean
                      args:
                        description: Values for the arguments of the template.
                        type: array
                        items:
                          description: A value that metrics can refer to.
                          type: object
                          properties:
                            name:
                              description: The name, used in metrics as {{args.NAME}}.
                              type: string
                            value:
                              description: The value.
                              type: string
                            valueFrom:
                              description: Where to get the value.
                              type: object
                              properties:
                                fieldRef:
                                  description: Takes the value from a field of the Rollout.
                                  type: object
                                  properties:
                                    fieldPath:
                                      description: The path of the field, such as metadata.labels.team.
                                      type: string
                                  required:
                                    - fieldPath
                                secretKeyRef:
                                  description: Takes the value from a Secret.
                                  type: object
                                  properties:
                                    name:
                                      description: The name of the Secret.
                                      type: string
                                    key:
                                      description: The key within it.
                                      type: string
                                  required:
                                    - name
                                    - key
                          required:
                            - name
                      requiredForCompletion:
                        description: The experiment lasts until this analysis ends.
                        type: boolean
                    required:
                      - name
                      - templateName
                duration:
                  description: How long to run once all pods are available, such as 30m.
                  type: string
                scaleDownDelaySeconds:
                  description: How long the pods stay after the experiment ends. 30 if unset.
                  type: integer
                  format: int32
                dryRun:
                  description: Metrics that are measured but do not affect the result.
                  type: array
                  items:
                    description: Picks out metrics.
                    type: object
                    properties:
                      metricName:
                        description: The name of a metric, or a regular expression for several.
                        type: string
                    required:
                      - metricName
                analysisRunMetadata:
                  description: Metadata for the AnalysisRuns.
                  type: object
                  properties:
                    labels:
                      description: Labels to set.
                      type: object
                      additionalProperties:
                        type: string
                    annotations:
                      description: Annotations to set.
                      type: object
                      additionalProperties:
                        type: string
                measurementRetention:
                  description: Metrics that keep more or fewer than the latest 10 measurements.
                  type: array
                  items:
                    description: A limit for some metrics.
                    type: object
                    properties:
                      metricName:
                        description: The name of a metric, or a regular expression for several.
                        type: string
                      limit:
                        description: How many measurements to keep.
                        type: integer
                        format: int32
                    required:
                      - metricName
                      - limit
                progressDeadlineSeconds:
                  description: How long the pods may take to become available. 600 if unset.
                  type: integer
                  format: int32
                terminate:
                  description: Stops the experiment early.
                  type: boolean
              required:
                - templates
            status:
              description: How far the experiment has come.
              type: object
              properties:
                phase:
                  description: Pending, Running, Successful, Failed, Error or Inconclusive.
                  type: string
                message:
                  description: Why it is in this phase.
                  type: string
                availableAt:
                  description: When all pods became available.
                  type: string
                  format: date-time
                templateStatuses:
                  description: The state of each group of pods.
                  type: array
                  items:
                    description: The state of one group of pods.
                    type: object
                    properties:
                      name:
                        description: The name of the template.
                        type: string
                      status:
                        description: Progressing, Running, Successful, Failed or Error.
                        type: string
                      message:
                        description: Why it is in this phase.
                        type: string
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                        format: date-time
                      replicas:
                        description: How many pods there are.
                        type: integer
                        format: int32
                      updatedReplicas:
                        description: How many pods match the template.
                        type: integer
                        format: int32
                      readyReplicas:
                        description: How many pods are ready.
                        type: integer
                        format: int32
                      availableReplicas:
                        description: How many pods are available.
                        type: integer
                        format: int32
                      podTemplateHash:
                        description: The hash of the pod template.
                        type: string
                      collisionCount:
                        description: Salts the hash when the name of the ReplicaSet is taken.
                        type: integer
                        format: int32
                      serviceName:
                        description: The Service made for these pods.
                        type: string
                    required:
                      - name
                      - replicas
                      - updatedReplicas
                      - readyReplicas
                      - availableReplicas
                analysisRuns:
                  description: The state of each analysis.
                  type: array
                  items:
                    description: The state of one analysis.
                    type: object
                    properties:
                      name:
                        description: Its name in spec.analyses.
                        type: string
                      analysisRun:
                        description: The name of its AnalysisRun.
                        type: string
                      phase:
                        description: Pending, Running, Successful, Failed, Error or Inconclusive.
                        type: string
                      message:
                        description: Why it is in this phase.
                        type: string
                    required:
                      - name
                      - analysisRun
                      - phase
                conditions:
                  description: Facts about the experiment.
                  type: array
                  items:
                    description: One fact about the object.
                    type: object
                    properties:
                      type:
                        description: What the condition is about, such as InvalidSpec.
                        type: string
                      status:
                        description: True, False or Unknown.
                        type: string
                      reason:
                        description: The cause, as one word for programs.
                        type: string
                      message:
                        description: The cause, for people.
                        type: string
                      lastUpdateTime:
                        description: When this condition last changed in any way.
                        type: string
                        format: date-time
                        nullable: true
                      lastTransitionTime:
                        description: When its status last changed.
                        type: string
                        format: date-time
                        nullable: true
                    required:
                      - type
                      - status
                      - reason
                      - message
          required:
            - spec
