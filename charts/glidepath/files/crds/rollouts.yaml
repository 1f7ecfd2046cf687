# Written by `npm run generate` from src/api/schema. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rollouts.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: Rollout
    listKind: RolloutList
    plural: rollouts
    singular: rollout
    shortNames:
      - ro
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Desired
          type: integer
          jsonPath: .spec.replicas
        - name: Current
          type: integer
          jsonPath: .status.replicas
        - name: Up-to-date
          type: integer
          jsonPath: .status.updatedReplicas
        - name: Available
          type: integer
          jsonPath: .status.availableReplicas
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Status
          type: string
          jsonPath: .status.phase
        - name: Step-Index
          type: integer
          jsonPath: .status.currentStepIndex
        - name: Message
          type: string
          jsonPath: .status.message
          priority: 1
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.HPAReplicas
          labelSelectorPath: .status.selector
      schema:
        openAPIV3Schema:
          description: Runs pods as a Deployment does, and updates them by a canary or blue-green release.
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
              description: The pods to run, and how to update them.
              type: object
              properties:
                replicas:
                  description: "How many pods to run. If unset: 1, or the current size under an autoscaler."
                  type: integer
                  format: int32
                selector:
                  description: Selects the Rollout's pods. It must match the labels of the template, and cannot be changed.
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
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: .spec.selector is immutable
                  nullable: true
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
                workloadRef:
                  description: Takes the pod template from another object, in place of spec.template.
                  type: object
                  properties:
                    apiVersion:
                      description: Its API version, such as apps/v1.
                      type: string
                    kind:
                      description: Deployment, ReplicaSet or PodTemplate.
                      type: string
                    name:
                      description: Its name, in the Rollout's namespace.
                      type: string
                    scaleDown:
                      description: "When to scale the Deployment down: never, onsuccess or progressively. never if unset."
                      type: string
                strategy:
                  description: How to move to a new revision. Set one field.
                  type: object
                  properties:
                    canary:
                      description: Moves to the new revision in steps.
                      type: object
                      properties:
                        steps:
                          description: The steps of each update, in order. Without any, it is a rolling update.
                          type: array
                          items:
                            description: One step of a canary release. Set one field.
                            type: object
                            properties:
                              setWeight:
                                description: Gives the canary this share of the traffic.
                                type: integer
                                format: int32
                              pause:
                                description: Waits for a time, or until someone promotes the Rollout.
                                type: object
                                properties:
                                  duration:
                                    description: Seconds, or a time such as 10m. Without it, the step waits for a promotion.
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    x-kubernetes-int-or-string: true
                              setCanaryScale:
                                description: Sizes the canary apart from its traffic. Needs a router. Set one field.
                                type: object
                                properties:
                                  weight:
                                    description: The size as a share of spec.replicas.
                                    type: integer
                                    format: int32
                                  replicas:
                                    description: The size in pods.
                                    type: integer
                                    format: int32
                                  matchTrafficWeight:
                                    description: Makes the size follow setWeight again.
                                    type: boolean
                              analysis:
                                description: Runs an analysis and waits for its result.
                                type: object
                                properties:
                                  templates:
                                    description: The templates whose metrics are measured.
                                    type: array
                                    items:
                                      description: An analysis template.
                                      type: object
                                      properties:
                                        templateName:
                                          description: The name of the template.
                                          type: string
                                        clusterScope:
                                          description: The template is a ClusterAnalysisTemplate.
                                          type: boolean
                                  args:
                                    description: Values for the arguments of the templates.
                                    type: array
                                    items:
                                      description: A value for an argument of the templates.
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
                                            podTemplateHashValue:
                                              description: "Stable or Latest: takes the pod hash of that revision."
                                              type: string
                                      required:
                                        - name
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
                              experiment:
                                description: Runs an Experiment and waits for its result.
                                type: object
                                properties:
                                  templates:
                                    description: The groups of pods to compare.
                                    type: array
                                    items:
                                      description: A group of pods made from a revision of the Rollout.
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
                                        specRef:
                                          description: "The revision to run: stable or canary."
                                          type: string
                                        metadata:
                                          description: Extra metadata for these pods.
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
                                        weight:
                                          description: The share of traffic for these pods. Needs a router.
                                          type: integer
                                          format: int32
                                      required:
                                        - name
                                        - specRef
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
                                            description: A value for an argument of the templates.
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
                                                  podTemplateHashValue:
                                                    description: "Stable or Latest: takes the pod hash of that revision."
                                                    type: string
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
                                required:
                                  - templates
                              setHeaderRoute:
                                description: Sends requests with certain headers to the canary.
                                type: object
                                properties:
                                  name:
                                    description: One of trafficRouting.managedRoutes.
                                    type: string
                                  match:
                                    description: The requests to send. Leave it out to remove the route.
                                    type: array
                                    items:
                                      description: A test of one header.
                                      type: object
                                      properties:
                                        headerName:
                                          description: The header to test.
                                          type: string
                                        headerValue:
                                          description: A test of a value. Set one field.
                                          type: object
                                          properties:
                                            exact:
                                              description: The value is this.
                                              type: string
                                            prefix:
                                              description: The value starts with this.
                                              type: string
                                            regex:
                                              description: The value matches this regular expression.
                                              type: string
                                      required:
                                        - headerName
                                        - headerValue
                              setMirrorRoute:
                                description: Sends copies of requests to the canary, and discards its replies.
                                type: object
                                properties:
                                  name:
                                    description: One of trafficRouting.managedRoutes.
                                    type: string
                                  match:
                                    description: The requests to copy. Leave it out to remove the route.
                                    type: array
                                    items:
                                      description: A kind of request.
                                      type: object
                                      properties:
                                        method:
                                          description: A test of the HTTP method.
                                          type: object
                                          properties:
                                            exact:
                                              description: The value is this.
                                              type: string
                                            prefix:
                                              description: The value starts with this.
                                              type: string
                                            regex:
                                              description: The value matches this regular expression.
                                              type: string
                                        path:
                                          description: A test of the path.
                                          type: object
                                          properties:
                                            exact:
                                              description: The value is this.
                                              type: string
                                            prefix:
                                              description: The value starts with this.
                                              type: string
                                            regex:
                                              description: The value matches this regular expression.
                                              type: string
                                        headers:
                                          description: Tests of headers, by name.
                                          type: object
                                          additionalProperties:
                                            description: A test of a value. Set one field.
                                            type: object
                                            properties:
                                              exact:
                                                description: The value is this.
                                                type: string
                                              prefix:
                                                description: The value starts with this.
                                                type: string
                                              regex:
                                                description: The value matches this regular expression.
                                                type: string
                                  percentage:
                                    description: The share of those requests to copy. All of them if unset.
                                    type: integer
                                    format: int32
                                required:
                                  - name
                              plugin:
                                description: Runs a step plugin.
                                type: object
                                properties:
                                  name:
                                    description: The name of the plugin.
                                    type: string
                                  config:
                                    description: The settings to pass to it.
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                required:
                                  - name
                        maxSurge:
                          description: "How many pods may run beyond spec.replicas: a number or a percentage. 25% if unset. Behind a router it holds only if it is set, and with dynamicStableScale."
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                        maxUnavailable:
                          description: "How many of spec.replicas may be unavailable: a number or a percentage. 25% if unset."
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                        replicaProgressThreshold:
                          description: Lets a step finish before all its pods are available.
                          type: object
                          properties:
                            type:
                              description: Percent or Pods.
                              type: string
                            value:
                              description: The share or number of pods that must be available.
                              type: integer
                              format: int32
                          required:
                            - type
                            - value
                        canaryService:
                          description: A Service to keep pointed at the canary pods.
                          type: string
                        stableService:
                          description: A Service to keep pointed at the stable pods.
                          type: string
                        pingPong:
                          description: Two Services that take turns at being stable, so that neither is repointed while in use.
                          type: object
                          properties:
                            pingService:
                              description: The first Service.
                              type: string
                            pongService:
                              description: The second Service.
                              type: string
                          required:
                            - pingService
                            - pongService
                        canaryMetadata:
                          description: Metadata that pods carry only while they are the canary.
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
                        stableMetadata:
                          description: Metadata that pods carry only while they are stable.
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
                        antiAffinity:
                          description: Keeps new pods off the nodes that run stable pods. Set one field.
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              description: Uses other nodes where it can.
                              type: object
                              properties:
                                weight:
                                  description: How strong the preference is, from 1 to 100.
                                  type: integer
                                  format: int32
                              required:
                                - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              description: Uses other nodes only. Set it to {}.
                              type: object
                        analysis:
                          description: An analysis that runs alongside the steps, and aborts the update if it fails.
                          type: object
                          properties:
                            templates:
                              description: The templates whose metrics are measured.
                              type: array
                              items:
                                description: An analysis template.
                                type: object
                                properties:
                                  templateName:
                                    description: The name of the template.
                                    type: string
                                  clusterScope:
                                    description: The template is a ClusterAnalysisTemplate.
                                    type: boolean
                            args:
                              description: Values for the arguments of the templates.
                              type: array
                              items:
                                description: A value for an argument of the templates.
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
                                      podTemplateHashValue:
                                        description: "Stable or Latest: takes the pod hash of that revision."
                                        type: string
                                required:
                                  - name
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
                            startingStep:
                              description: The index of the step at which it starts.
                              type: integer
                              format: int32
                        trafficRouting:
                          description: The routers that split traffic. Without one, the share of pods sets the share of traffic.
                          type: object
                          properties:
                            alb:
                              description: Splits traffic with the AWS Load Balancer Controller.
                              type: object
                              properties:
                                ingress:
                                  description: The Ingress to manage.
                                  type: string
                                ingresses:
                                  description: Several Ingresses to manage, in place of ingress.
                                  type: array
                                  items:
                                    type: string
                                servicePort:
                                  description: The Service port that the load balancer forwards to.
                                  type: integer
                                  format: int32
                                rootService:
                                  description: The backend name in the Ingress rules, if it is not the stable Service.
                                  type: string
                                annotationPrefix:
                                  description: The prefix of the Ingress annotations, if not alb.ingress.kubernetes.io.
                                  type: string
                                stickinessConfig:
                                  description: Keeps a client on one target group.
                                  type: object
                                  properties:
                                    enabled:
                                      description: Turns stickiness on.
                                      type: boolean
                                    durationSeconds:
                                      description: How long a client stays on its target group.
                                      type: integer
                                      format: int64
                                  required:
                                    - enabled
                                    - durationSeconds
                              required:
                                - servicePort
                            ambassador:
                              description: Splits traffic with Ambassador or Emissary.
                              type: object
                              properties:
                                mappings:
                                  description: The Mappings that lead to the stable Service.
                                  type: array
                                  items:
                                    type: string
                              required:
                                - mappings
                            apisix:
                              description: Splits traffic with Apache APISIX.
                              type: object
                              properties:
                                route:
                                  description: The ApisixRoute to manage.
                                  type: object
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                    rules:
                                      description: The rules whose weights are set.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - name
                            appMesh:
                              description: Splits traffic with AWS App Mesh.
                              type: object
                              properties:
                                virtualService:
                                  description: The VirtualService whose router is managed.
                                  type: object
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                    routes:
                                      description: The routes whose weights are set. All of them if empty.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - name
                                virtualNodeGroup:
                                  description: The two VirtualNodes that share the traffic.
                                  type: object
                                  properties:
                                    canaryVirtualNodeRef:
                                      description: The VirtualNode for the canary pods.
                                      type: object
                                      properties:
                                        name:
                                          description: Its name.
                                          type: string
                                      required:
                                        - name
                                    stableVirtualNodeRef:
                                      description: The VirtualNode for the stable pods.
                                      type: object
                                      properties:
                                        name:
                                          description: Its name.
                                          type: string
                                      required:
                                        - name
                                  required:
                                    - canaryVirtualNodeRef
                                    - stableVirtualNodeRef
                            istio:
                              description: Splits traffic with Istio.
                              type: object
                              properties:
                                virtualService:
                                  description: A VirtualService to manage.
                                  type: object
                                  properties:
                                    name:
                                      description: Its name, or name.namespace for one in another namespace.
                                      type: string
                                    routes:
                                      description: The HTTP routes whose weights are set. Not needed if there is only one.
                                      type: array
                                      items:
                                        type: string
                                    tlsRoutes:
                                      description: The TLS routes whose weights are set.
                                      type: array
                                      items:
                                        description: Picks out a TLS route.
                                        type: object
                                        properties:
                                          port:
                                            description: The port that it matches.
                                            type: integer
                                            format: int64
                                          sniHosts:
                                            description: The SNI hosts that it matches.
                                            type: array
                                            items:
                                              type: string
                                    tcpRoutes:
                                      description: The TCP routes whose weights are set.
                                      type: array
                                      items:
                                        description: Picks out a TCP route.
                                        type: object
                                        properties:
                                          port:
                                            description: The port that it matches.
                                            type: integer
                                            format: int64
                                  required:
                                    - name
                                virtualServices:
                                  description: Several VirtualServices to manage, in place of virtualService.
                                  type: array
                                  items:
                                    description: A VirtualService to manage.
                                    type: object
                                    properties:
                                      name:
                                        description: Its name, or name.namespace for one in another namespace.
                                        type: string
                                      routes:
                                        description: The HTTP routes whose weights are set. Not needed if there is only one.
                                        type: array
                                        items:
                                          type: string
                                      tlsRoutes:
                                        description: The TLS routes whose weights are set.
                                        type: array
                                        items:
                                          description: Picks out a TLS route.
                                          type: object
                                          properties:
                                            port:
                                              description: The port that it matches.
                                              type: integer
                                              format: int64
                                            sniHosts:
                                              description: The SNI hosts that it matches.
                                              type: array
                                              items:
                                                type: string
                                      tcpRoutes:
                                        description: The TCP routes whose weights are set.
                                        type: array
                                        items:
                                          description: Picks out a TCP route.
                                          type: object
                                          properties:
                                            port:
                                              description: The port that it matches.
                                              type: integer
                                              format: int64
                                    required:
                                      - name
                                destinationRule:
                                  description: Splits by subset rather than by Service.
                                  type: object
                                  properties:
                                    name:
                                      description: The DestinationRule to manage.
                                      type: string
                                    canarySubsetName:
                                      description: The subset that selects the canary pods.
                                      type: string
                                    stableSubsetName:
                                      description: The subset that selects the stable pods.
                                      type: string
                                    additionalSubsetNames:
                                      description: Other subsets on the same routes, which keep their weights.
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - name
                                    - canarySubsetName
                                    - stableSubsetName
                            nginx:
                              description: Splits traffic with ingress-nginx, through a second, canary Ingress.
                              type: object
                              properties:
                                stableIngress:
                                  description: The Ingress that leads to the stable Service.
                                  type: string
                                stableIngresses:
                                  description: Several such Ingresses, in place of stableIngress.
                                  type: array
                                  items:
                                    type: string
                                annotationPrefix:
                                  description: The prefix of the Ingress annotations, if not nginx.ingress.kubernetes.io.
                                  type: string
                                additionalIngressAnnotations:
                                  description: Annotations for the canary Ingress. Each key gets the prefix.
                                  type: object
                                  additionalProperties:
                                    type: string
                                canaryIngressAnnotations:
                                  description: Annotations for the canary Ingress, set as written.
                                  type: object
                                  additionalProperties:
                                    type: string
                            smi:
                              description: Splits traffic with a Service Mesh Interface TrafficSplit.
                              type: object
                              properties:
                                rootService:
                                  description: The Service that clients call. The stable Service if unset.
                                  type: string
                                trafficSplitName:
                                  description: The name of the TrafficSplit. The Rollout's name if unset.
                                  type: string
                            traefik:
                              description: Splits traffic with Traefik.
                              type: object
                              properties:
                                weightedTraefikServiceName:
                                  description: The weighted TraefikService to manage.
                                  type: string
                              required:
                                - weightedTraefikServiceName
                            plugins:
                              description: The settings of router plugins, under each plugin's name.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            managedRoutes:
                              description: The routes that setHeaderRoute and setMirrorRoute steps may use, in order of precedence.
                              type: array
                              items:
                                description: A route that the controller adds and removes.
                                type: object
                                properties:
                                  name:
                                    description: Its name.
                                    type: string
                                required:
                                  - name
                            maxTrafficWeight:
                              description: The weight that stands for all traffic. 100 if unset.
                              type: integer
                              format: int32
                        dynamicStableScale:
                          description: "With a router: shrinks the stable revision as its traffic falls."
                          type: boolean
                        minPodsPerReplicaSet:
                          description: "With a router: the fewest pods for a revision that gets traffic."
                          type: integer
                          format: int32
                        scaleDownDelaySeconds:
                          description: "With a router: how long the old pods stay after a promotion. 30 if unset."
                          type: integer
                          format: int32
                        scaleDownDelayRevisionLimit:
                          description: How many old revisions may wait out their scale-down delay at once.
                          type: integer
                          format: int32
                        abortScaleDownDelaySeconds:
                          description: "With a router: how long canary pods stay after an abort. 30 if unset; 0 keeps them."
                          type: integer
                          format: int32
                    blueGreen:
                      description: Starts the new revision beside the old one, then switches all traffic at once.
                      type: object
                      properties:
                        activeService:
                          description: The Service that carries live traffic.
                          type: string
                        previewService:
                          description: A Service to keep pointed at the newest revision.
                          type: string
                        previewReplicaCount:
                          description: How many new pods to run until the promotion. spec.replicas if unset.
                          type: integer
                          format: int32
                        autoPromotionEnabled:
                          description: Set it to false to wait for someone to promote the Rollout.
                          type: boolean
                        autoPromotionSeconds:
                          description: How long to wait, once the new pods are available, before promoting.
                          type: integer
                          format: int32
                        maxUnavailable:
                          description: "How many pods a restart may take down at once: a number or a percentage."
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                        activeMetadata:
                          description: Metadata that pods carry only while they are active.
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
                        previewMetadata:
                          description: Metadata that pods carry only while they are in preview.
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
                        antiAffinity:
                          description: Keeps new pods off the nodes that run stable pods. Set one field.
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              description: Uses other nodes where it can.
                              type: object
                              properties:
                                weight:
                                  description: How strong the preference is, from 1 to 100.
                                  type: integer
                                  format: int32
                              required:
                                - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              description: Uses other nodes only. Set it to {}.
                              type: object
                        prePromotionAnalysis:
                          description: An analysis that must pass before traffic is switched.
                          type: object
                          properties:
                            templates:
                              description: The templates whose metrics are measured.
                              type: array
                              items:
                                description: An analysis template.
                                type: object
                                properties:
                                  templateName:
                                    description: The name of the template.
                                    type: string
                                  clusterScope:
                                    description: The template is a ClusterAnalysisTemplate.
                                    type: boolean
                            args:
                              description: Values for the arguments of the templates.
                              type: array
                              items:
                                description: A value for an argument of the templates.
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
                                      podTemplateHashValue:
                                        description: "Stable or Latest: takes the pod hash of that revision."
                                        type: string
                                required:
                                  - name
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
                        postPromotionAnalysis:
                          description: An analysis that runs after the switch, and switches back if it fails.
                          type: object
                          properties:
                            templates:
                              description: The templates whose metrics are measured.
                              type: array
                              items:
                                description: An analysis template.
                                type: object
                                properties:
                                  templateName:
                                    description: The name of the template.
                                    type: string
                                  clusterScope:
                                    description: The template is a ClusterAnalysisTemplate.
                                    type: boolean
                            args:
                              description: Values for the arguments of the templates.
                              type: array
                              items:
                                description: A value for an argument of the templates.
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
                                      podTemplateHashValue:
                                        description: "Stable or Latest: takes the pod hash of that revision."
                                        type: string
                                required:
                                  - name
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
                        scaleDownDelaySeconds:
                          description: How long the old pods stay after the switch. 30 if unset.
                          type: integer
                          format: int32
                        scaleDownDelayRevisionLimit:
                          description: How many old revisions may wait out their scale-down delay at once.
                          type: integer
                          format: int32
                        abortScaleDownDelaySeconds:
                          description: How long the new pods stay after an abort. 30 if unset; 0 keeps them.
                          type: integer
                          format: int32
                      required:
                        - activeService
                paused:
                  description: Holds an update where it is. Scaling goes on.
                  type: boolean
                restartAt:
                  description: Replaces the pods that were created before this time, once it has come.
                  type: string
                  format: date-time
                minReadySeconds:
                  description: How long a pod must be ready to count as available. 0 if unset.
                  type: integer
                  format: int32
                progressDeadlineSeconds:
                  description: How long an update may make no progress before it is Degraded. 600 if unset.
                  type: integer
                  format: int32
                progressDeadlineAbort:
                  description: Aborts an update that misses its progress deadline.
                  type: boolean
                revisionHistoryLimit:
                  description: How many old ReplicaSets to keep. 10 if unset.
                  type: integer
                  format: int32
                rollbackWindow:
                  description: Lets a return to a recent revision skip the steps.
                  type: object
                  properties:
                    revisions:
                      description: How many revisions back count as recent.
                      type: integer
                      format: int32
                analysis:
                  description: How many finished AnalysisRuns and Experiments to keep.
                  type: object
                  properties:
                    successfulRunHistoryLimit:
                      description: Of those that passed. 5 if unset.
                      type: integer
                      format: int32
                    unsuccessfulRunHistoryLimit:
                      description: Of the others. 5 if unset.
                      type: integer
                      format: int32
            status:
              description: What the controller has observed and decided.
              type: object
              properties:
                phase:
                  description: Healthy, Progressing, Paused or Degraded.
                  type: string
                message:
                  description: Why it is in this phase.
                  type: string
                observedGeneration:
                  description: The metadata.generation that this status describes.
                  anyOf:
                    - type: integer
                    - type: string
                  x-kubernetes-int-or-string: true
                workloadObservedGeneration:
                  description: The generation of the workloadRef object that this status describes.
                  type: string
                conditions:
                  description: Facts about the Rollout.
                  type: array
                  items:
                    description: One fact about the object.
                    type: object
                    properties:
                      type:
                        description: Available, Progressing, Healthy, Completed, Paused, InvalidSpec, ReplicaFailure or StepPluginUnavailable.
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
                replicas:
                  description: How many pods there are, of all revisions.
                  type: integer
                  format: int32
                updatedReplicas:
                  description: How many pods are of the newest revision.
                  type: integer
                  format: int32
                readyReplicas:
                  description: How many pods are ready.
                  type: integer
                  format: int32
                availableReplicas:
                  description: How many pods have been ready for minReadySeconds.
                  type: integer
                  format: int32
                HPAReplicas:
                  description: The number of pods that autoscalers see.
                  type: integer
                  format: int32
                selector:
                  description: The label selector that autoscalers use.
                  type: string
                currentPodHash:
                  description: The pod hash of the newest revision.
                  type: string
                stableRS:
                  description: The pod hash of the stable revision.
                  type: string
                collisionCount:
                  description: Salts the pod hash when the name of a new ReplicaSet is taken.
                  type: integer
                  format: int32
                currentStepHash:
                  description: The hash of the steps. When it changes, they start again.
                  type: string
                currentStepIndex:
                  description: The step in progress, from 0. It equals the number of steps once all are done.
                  type: integer
                  format: int32
                pauseConditions:
                  description: Why the controller is waiting. Clearing it promotes the Rollout.
                  type: array
                  items:
                    description: One reason for which the controller is waiting.
                    type: object
                    properties:
                      reason:
                        description: What it is waiting on, such as CanaryPauseStep or BlueGreenPause.
                        type: string
                      startTime:
                        description: When the wait began.
                        type: string
                        format: date-time
                        nullable: true
                    required:
                      - reason
                controllerPause:
                  description: The controller began a pause. With no pauseConditions, someone has ended it.
                  type: boolean
                promoteFull:
                  description: Set it to skip the remaining steps, pauses and analyses.
                  type: boolean
                abort:
                  description: Set it to return to the stable revision; clear it to retry.
                  type: boolean
                abortedAt:
                  description: When the update was aborted.
                  type: string
                  format: date-time
                restartedAt:
                  description: The latest spec.restartAt that has been carried out.
                  type: string
                  format: date-time
                duration:
                  description: The timing of the latest update.
                  type: object
                  properties:
                    rolloutStartedAt:
                      description: When it began.
                      type: string
                      format: date-time
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    completionStatus:
                      description: How it ended.
                      type: string
                    manualPauseStartedAt:
                      description: When the current wait for a person began.
                      type: string
                      format: date-time
                    totalManualPauseDurationSeconds:
                      description: The seconds spent in earlier waits for a person.
                      type: integer
                      format: int64
                canary:
                  description: The state of a canary release.
                  type: object
                  properties:
                    weights:
                      description: The weights that the routers were last given.
                      type: object
                      properties:
                        canary:
                          description: The traffic for the canary.
                          type: object
                          properties:
                            weight:
                              description: Its share of the traffic.
                              type: integer
                              format: int32
                            serviceName:
                              description: The Service that leads to it.
                              type: string
                            podTemplateHash:
                              description: The hash of its pods.
                              type: string
                          required:
                            - weight
                        stable:
                          description: The traffic for the stable revision.
                          type: object
                          properties:
                            weight:
                              description: Its share of the traffic.
                              type: integer
                              format: int32
                            serviceName:
                              description: The Service that leads to it.
                              type: string
                            podTemplateHash:
                              description: The hash of its pods.
                              type: string
                          required:
                            - weight
                        additional:
                          description: The traffic for the pods of an experiment.
                          type: array
                          items:
                            description: The traffic for one group of pods.
                            type: object
                            properties:
                              weight:
                                description: Its share of the traffic.
                                type: integer
                                format: int32
                              serviceName:
                                description: The Service that leads to it.
                                type: string
                              podTemplateHash:
                                description: The hash of its pods.
                                type: string
                            required:
                              - weight
                        verified:
                          description: Whether the router has confirmed the weights. Unset if it cannot.
                          type: boolean
                      required:
                        - canary
                        - stable
                    stablePingPong:
                      description: "Which of the pingPong Services is stable: ping or pong."
                      type: string
                    currentStepAnalysisRunStatus:
                      description: The analysis of the current step.
                      type: object
                      properties:
                        name:
                          description: The name of the AnalysisRun.
                          type: string
                        status:
                          description: Pending, Running, Successful, Failed, Error or Inconclusive.
                          type: string
                        message:
                          description: Why it is in this phase.
                          type: string
                      required:
                        - name
                        - status
                    currentBackgroundAnalysisRunStatus:
                      description: The analysis that runs alongside the steps.
                      type: object
                      properties:
                        name:
                          description: The name of the AnalysisRun.
                          type: string
                        status:
                          description: Pending, Running, Successful, Failed, Error or Inconclusive.
                          type: string
                        message:
                          description: Why it is in this phase.
                          type: string
                      required:
                        - name
                        - status
                    currentExperiment:
                      description: The Experiment of the current step.
                      type: string
                    stepPluginStatuses:
                      description: What the step plugins have done.
                      type: array
                      items:
                        description: One operation of a step plugin.
                        type: object
                        properties:
                          index:
                            description: The index of the step.
                            type: integer
                            format: int32
                          name:
                            description: The name of the plugin.
                            type: string
                          operation:
                            description: Run, Terminate or Abort.
                            type: string
                          phase:
                            description: Running, Successful, Failed or Error.
                            type: string
                          message:
                            description: Why it is in this phase.
                            type: string
                          startedAt:
                            description: When the operation began.
                            type: string
                            format: date-time
                          updatedAt:
                            description: When the plugin was last called.
                            type: string
                            format: date-time
                          finishedAt:
                            description: When the operation ended.
                            type: string
                            format: date-time
                          backoff:
                            description: How long to wait before the next call.
                            type: string
                          executions:
                            description: How many times the plugin has been called.
                            type: integer
                            format: int32
                          disabled:
                            description: The plugin is turned off, so the step is skipped.
                            type: boolean
                          status:
                            description: What the plugin keeps between calls.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                          - index
                          - name
                          - operation
                blueGreen:
                  description: The state of a blue-green release.
                  type: object
                  properties:
                    activeSelector:
                      description: The pod hash that the active Service selects.
                      type: string
                    previewSelector:
                      description: The pod hash that the preview Service selects.
                      type: string
                    scaleUpPreviewCheckPoint:
                      description: The preview is approved, and is growing to full size for the switch.
                      type: boolean
                    prePromotionAnalysisRunStatus:
                      description: The analysis before the switch.
                      type: object
                      properties:
                        name:
                          description: The name of the AnalysisRun.
                          type: string
                        status:
                          description: Pending, Running, Successful, Failed, Error or Inconclusive.
                          type: string
                        message:
                          description: Why it is in this phase.
                          type: string
                      required:
                        - name
                        - status
                    postPromotionAnalysisRunStatus:
                      description: The analysis after the switch.
                      type: object
                      properties:
                        name:
                          description: The name of the AnalysisRun.
                          type: string
                        status:
                          description: Pending, Running, Successful, Failed, Error or Inconclusive.
                          type: string
                        message:
                          description: Why it is in this phase.
                          type: string
                      required:
                        - name
                        - status
                alb:
                  description: The AWS resources behind an Ingress.
                  type: object
                  properties:
                    ingress:
                      description: The name of the Ingress.
                      type: string
                    loadBalancer:
                      description: The load balancer.
                      type: object
                      properties:
                        name:
                          description: Its name.
                          type: string
                        arn:
                          description: Its ARN.
                          type: string
                        fullName:
                          description: Its name in CloudWatch metrics.
                          type: string
                      required:
                        - name
                        - arn
                    canaryTargetGroup:
                      description: The target group of the canary.
                      type: object
                      properties:
                        name:
                          description: Its name.
                          type: string
                        arn:
                          description: Its ARN.
                          type: string
                        fullName:
                          description: Its name in CloudWatch metrics.
                          type: string
                      required:
                        - name
                        - arn
                    stableTargetGroup:
                      description: The target group of the stable revision.
                      type: object
                      properties:
                        name:
                          description: Its name.
                          type: string
                        arn:
                          description: Its ARN.
                          type: string
                        fullName:
                          description: Its name in CloudWatch metrics.
                          type: string
                      required:
                        - name
                        - arn
                albs:
                  description: The AWS resources behind each of several Ingresses.
                  type: array
                  items:
                    description: The AWS resources behind an Ingress.
                    type: object
                    properties:
                      ingress:
                        description: The name of the Ingress.
                        type: string
                      loadBalancer:
                        description: The load balancer.
                        type: object
                        properties:
                          name:
                            description: Its name.
                            type: string
                          arn:
                            description: Its ARN.
                            type: string
                          fullName:
                            description: Its name in CloudWatch metrics.
                            type: string
                        required:
                          - name
                          - arn
                      canaryTargetGroup:
                        description: The target group of the canary.
                        type: object
                        properties:
                          name:
                            description: Its name.
                            type: string
                          arn:
                            description: Its ARN.
                            type: string
                          fullName:
                            description: Its name in CloudWatch metrics.
                            type: string
                        required:
                          - name
                          - arn
                      stableTargetGroup:
                        description: The target group of the stable revision.
                        type: object
                        properties:
                          name:
                            description: Its name.
                            type: string
                          arn:
                            description: Its ARN.
                            type: string
                          fullName:
                            description: Its name in CloudWatch metrics.
                            type: string
                        required:
                          - name
                          - arn
              default:
                conditions:
                  - type: Reconciling
                    status: "True"
                    reason: AwaitingController
                    message: No controller had seen this Rollout when it was created
                    lastUpdateTime: "1970-01-01T00:00:01Z"
                    lastTransitionTime: "1970-01-01T00:00:01Z"
          required:
            - spec
