# Written by `npm run generate` from charts/glidepath. Do not edit.
# Apply with: kubectl apply --server-side -f prerequisites.yaml
# Deleting these deletes every Rollout with its pods, and every Secret in the namespace glidepath.
apiVersion: v1
kind: Namespace
metadata:
  name: glidepath
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# Source: glidepath/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: analysisruns.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: AnalysisRun
    listKind: AnalysisRunList
    plural: analysisruns
    shortNames:
    - ar
    singular: analysisrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One run of an analysis, with its measurements and result.
        properties:
          apiVersion:
            description: 'The API group and version: argoproj.io/v1alpha1.'
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: What this run measures.
            properties:
              args:
                description: Values that the metrics can refer to.
                items:
                  description: A value that metrics can refer to.
                  properties:
                    name:
                      description: The name, used in metrics as {{args.NAME}}.
                      type: string
                    value:
                      description: The value.
                      type: string
                    valueFrom:
                      description: Where to get the value.
                      properties:
                        fieldRef:
                          description: Takes the value from a field of the Rollout.
                          properties:
                            fieldPath:
                              description: The path of the field, such as metadata.labels.team.
                              type: string
                          required:
                          - fieldPath
                          type: object
                        secretKeyRef:
                          description: Takes the value from a Secret.
                          properties:
                            key:
                              description: The key within it.
                              type: string
                            name:
                              description: The name of the Secret.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      type: object
                  required:
                  - name
                  type: object
                type: array
              dryRun:
                description: Metrics that are measured but do not affect the result.
                items:
                  description: Picks out metrics.
                  properties:
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  type: object
                type: array
              measurementRetention:
                description: Metrics that keep more or fewer than the latest 10 measurements.
                items:
                  description: A limit for some metrics.
                  properties:
                    limit:
                      description: How many measurements to keep.
                      format: int32
                      type: integer
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  - limit
                  type: object
                type: array
              metrics:
                description: What to measure.
                items:
                  description: One thing to measure, and how to judge it.
                  properties:
                    consecutiveErrorLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many errors may come in a row. 4 if unset.
                      x-kubernetes-int-or-string: true
                    consecutiveSuccessLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many passes in a row make the metric succeed.
                      x-kubernetes-int-or-string: true
                    count:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements to take. With an interval
                        and no count, there is no limit.
                      x-kubernetes-int-or-string: true
                    failureCondition:
                      description: An expression over `result` that makes a measurement
                        fail.
                      type: string
                    failureLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements may fail. 0 if unset; -1
                        for no limit.
                      x-kubernetes-int-or-string: true
                    inconclusiveLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements may be inconclusive. 0 if
                        unset.
                      x-kubernetes-int-or-string: true
                    initialDelay:
                      description: How long to wait before the first measurement.
                      type: string
                    interval:
                      description: The time between measurements. Without it there
                        is only one.
                      type: string
                    name:
                      description: A name that is unique within the analysis.
                      type: string
                    provider:
                      description: Where measurements come from. Set one field.
                      properties:
                        cloudWatch:
                          description: Measures with Amazon CloudWatch.
                          properties:
                            interval:
                              description: How far back the queries look.
                              type: string
                            metricDataQueries:
                              description: The queries to run.
                              items:
                                description: A metric, or an expression over metrics.
                                properties:
                                  expression:
                                    description: A metric math expression.
                                    type: string
                                  id:
                                    description: The name by which expressions refer
                                      to this query.
                                    type: string
                                  label:
                                    description: A label for the result.
                                    type: string
                                  metricStat:
                                    description: A statistic of one metric.
                                    properties:
                                      metric:
                                        description: The metric.
                                        properties:
                                          dimensions:
                                            description: Its dimensions.
                                            items:
                                              description: A dimension.
                                              properties:
                                                name:
                                                  description: Its name.
                                                  type: string
                                                value:
                                                  description: Its value.
                                                  type: string
                                              type: object
                                            type: array
                                          metricName:
                                            description: Its name.
                                            type: string
                                          namespace:
                                            description: Its CloudWatch namespace.
                                            type: string
                                        type: object
                                      period:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: The seconds that each point covers.
                                        x-kubernetes-int-or-string: true
                                      stat:
                                        description: The statistic, such as Average
                                          or p99.
                                        type: string
                                      unit:
                                        description: The unit of the metric.
                                        type: string
                                    type: object
                                  period:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: The seconds that each point covers.
                                    x-kubernetes-int-or-string: true
                                  returnData:
                                    description: Whether the result includes this
                                      query.
                                    type: boolean
                                type: object
                              type: array
                          required:
                          - metricDataQueries
                          type: object
                        datadog:
                          description: Measures with a Datadog query.
                          properties:
                            aggregator:
                              description: Reduces a series to one value (v2).
                              enum:
                              - avg
                              - min
                              - max
                              - sum
                              - last
                              - percentile
                              - mean
                              - l2norm
                              - area
                              type: string
                            apiVersion:
                              default: v1
                              description: The version of the Datadog API.
                              enum:
                              - v1
                              - v2
                              type: string
                            formula:
                              description: Combines the named queries (v2).
                              type: string
                            interval:
                              default: 5m
                              description: How far back the query looks.
                              type: string
                            queries:
                              additionalProperties:
                                type: string
                              description: Named queries for the formula (v2).
                              type: object
                            query:
                              description: The query to run.
                              type: string
                            requestTimeout:
                              description: How long to wait for a reply. 10s if unset.
                              type: string
                            secretRef:
                              description: The Secret that holds the address and keys.
                              properties:
                                name:
                                  description: Its name.
                                  type: string
                                namespaced:
                                  description: Looks in the AnalysisRun's namespace
                                    rather than the controller's.
                                  type: boolean
                              type: object
                          type: object
                        graphite:
                          description: Measures with a Graphite query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        influxdb:
                          description: Measures with an InfluxDB Flux query.
                          properties:
                            profile:
                              description: The Secret that holds the address and credentials.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        job:
                          description: Measures by running a Job, which passes if
                            it completes.
                          properties:
                            metadata:
                              description: The metadata of the Job.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: Annotations to set.
                                  type: object
                                creationTimestamp:
                                  description: Has no use here. Accepted because generated
                                    manifests hold it.
                                  format: date-time
                                  nullable: true
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: Labels to set.
                                  type: object
                              type: object
                            spec:
                              description: A Job spec. See `kubectl explain job.spec`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - spec
                          type: object
                        kayenta:
                          description: Has Kayenta judge the canary against a baseline.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            application:
                              description: The application in Kayenta.
                              type: string
                            canaryConfigName:
                              description: The canary configuration to judge by.
                              type: string
                            configurationAccountName:
                              description: The account that holds the configuration.
                              type: string
                            lookback:
                              description: Compares everything since the run began,
                                not just the metric's last interval.
                              type: boolean
                            metricsAccountName:
                              description: The account that supplies the metrics.
                              type: string
                            scopes:
                              description: What to compare.
                              items:
                                description: One comparison.
                                properties:
                                  controlScope:
                                    description: Where the baseline metrics come from.
                                    properties:
                                      end:
                                        description: The end of the span to compare.
                                        type: string
                                      region:
                                        description: The region of the metrics.
                                        type: string
                                      scope:
                                        description: The value that picks out the
                                          metrics.
                                        type: string
                                      start:
                                        description: The start of the span to compare.
                                        type: string
                                      step:
                                        description: The seconds between points.
                                        format: int64
                                        type: integer
                                    required:
                                    - scope
                                    - region
                                    - step
                                    type: object
                                  experimentScope:
                                    description: Where the canary metrics come from.
                                    properties:
                                      end:
                                        description: The end of the span to compare.
                                        type: string
                                      region:
                                        description: The region of the metrics.
                                        type: string
                                      scope:
                                        description: The value that picks out the
                                          metrics.
                                        type: string
                                      start:
                                        description: The start of the span to compare.
                                        type: string
                                      step:
                                        description: The seconds between points.
                                        format: int64
                                        type: integer
                                    required:
                                    - scope
                                    - region
                                    - step
                                    type: object
                                  name:
                                    description: Its name in the canary configuration.
                                    type: string
                                required:
                                - name
                                - controlScope
                                - experimentScope
                                type: object
                              type: array
                            storageAccountName:
                              description: The account that stores the results.
                              type: string
                            threshold:
                              description: The scores that decide the result.
                              properties:
                                marginal:
                                  description: The lowest score that does not fail.
                                  format: int64
                                  type: integer
                                pass:
                                  description: The lowest score that passes.
                                  format: int64
                                  type: integer
                              required:
                              - pass
                              - marginal
                              type: object
                          required:
                          - address
                          - application
                          - canaryConfigName
                          - configurationAccountName
                          - metricsAccountName
                          - storageAccountName
                          - threshold
                          - scopes
                          type: object
                        newRelic:
                          description: Measures with a New Relic NRQL query.
                          properties:
                            profile:
                              description: The Secret that holds the address and credentials.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                            timeout:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                          required:
                          - query
                          type: object
                        plugin:
                          description: The settings of a metric plugin, under the
                            plugin's name.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        prometheus:
                          description: Measures with a PromQL query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            authentication:
                              description: How to sign in to the server.
                              properties:
                                basicAuth:
                                  description: HTTP basic authentication.
                                  properties:
                                    password:
                                      description: The password.
                                      type: string
                                    username:
                                      description: The user name.
                                      type: string
                                  type: object
                                oauth2:
                                  description: The OAuth 2 client-credentials flow.
                                  properties:
                                    clientId:
                                      description: The client ID.
                                      type: string
                                    clientSecret:
                                      description: The client secret.
                                      type: string
                                    scopes:
                                      description: The scopes to ask for.
                                      items:
                                        type: string
                                      type: array
                                    tokenUrl:
                                      description: Where to ask for a token.
                                      type: string
                                  type: object
                                sigv4:
                                  description: AWS Signature Version 4.
                                  properties:
                                    profile:
                                      description: The AWS profile to sign with.
                                      type: string
                                    region:
                                      description: The AWS region.
                                      type: string
                                    roleArn:
                                      description: A role to assume.
                                      type: string
                                  type: object
                              type: object
                            headers:
                              description: Headers to send with each request.
                              items:
                                description: An HTTP header.
                                properties:
                                  key:
                                    description: Its name.
                                    type: string
                                  value:
                                    description: Its value.
                                    type: string
                                required:
                                - key
                                - value
                                type: object
                              type: array
                            insecure:
                              description: Skips the check of the server's TLS certificate.
                              type: boolean
                            query:
                              description: The query to run.
                              type: string
                            rangeQuery:
                              description: Runs the query over a span of time.
                              properties:
                                end:
                                  description: An expression for the end of the span.
                                  type: string
                                start:
                                  description: An expression for the start of the
                                    span.
                                  type: string
                                step:
                                  description: The time between points, such as 1m.
                                  type: string
                              type: object
                            timeout:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                          type: object
                        skywalking:
                          description: Measures with an Apache SkyWalking query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            interval:
                              description: How far back the query looks.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        wavefront:
                          description: Measures with a Wavefront query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        web:
                          description: Measures with an HTTP request.
                          properties:
                            authentication:
                              description: How to sign in to the server.
                              properties:
                                basicAuth:
                                  description: HTTP basic authentication.
                                  properties:
                                    password:
                                      description: The password.
                                      type: string
                                    username:
                                      description: The user name.
                                      type: string
                                  type: object
                                oauth2:
                                  description: The OAuth 2 client-credentials flow.
                                  properties:
                                    clientId:
                                      description: The client ID.
                                      type: string
                                    clientSecret:
                                      description: The client secret.
                                      type: string
                                    scopes:
                                      description: The scopes to ask for.
                                      items:
                                        type: string
                                      type: array
                                    tokenUrl:
                                      description: Where to ask for a token.
                                      type: string
                                  type: object
                                sigv4:
                                  description: AWS Signature Version 4.
                                  properties:
                                    profile:
                                      description: The AWS profile to sign with.
                                      type: string
                                    region:
                                      description: The AWS region.
                                      type: string
                                    roleArn:
                                      description: A role to assume.
                                      type: string
                                  type: object
                              type: object
                            body:
                              description: The request body, as text.
                              type: string
                            headers:
                              description: Headers to send with each request.
                              items:
                                description: An HTTP header.
                                properties:
                                  key:
                                    description: Its name.
                                    type: string
                                  value:
                                    description: Its value.
                                    type: string
                                required:
                                - key
                                - value
                                type: object
                              type: array
                            insecure:
                              description: Skips the check of the server's TLS certificate.
                              type: boolean
                            jsonBody:
                              description: The request body, as JSON.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            jsonPath:
                              description: Picks the result out of a JSON reply.
                              type: string
                            method:
                              description: GET, POST or PUT. GET if unset.
                              type: string
                            timeoutSeconds:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                            url:
                              description: The URL to call.
                              type: string
                          required:
                          - url
                          type: object
                      type: object
                    successCondition:
                      description: An expression over `result` that makes a measurement
                        pass.
                      type: string
                  required:
                  - name
                  - provider
                  type: object
                type: array
              terminate:
                description: Stops the run early.
                type: boolean
              ttlStrategy:
                description: When to delete the finished run.
                properties:
                  secondsAfterCompletion:
                    description: Seconds after any result.
                    format: int32
                    type: integer
                  secondsAfterFailure:
                    description: Seconds after a failure. Overrides secondsAfterCompletion.
                    format: int32
                    type: integer
                  secondsAfterSuccess:
                    description: Seconds after a success. Overrides secondsAfterCompletion.
                    format: int32
                    type: integer
                type: object
            required:
            - metrics
            type: object
          status:
            description: What the run has found.
            properties:
              completedAt:
                description: When the run ended.
                format: date-time
                type: string
              dryRunSummary:
                description: Totals for the dry-run metrics.
                properties:
                  count:
                    description: How many metrics there are.
                    format: int32
                    type: integer
                  error:
                    description: How many metrics ended in an error.
                    format: int32
                    type: integer
                  failed:
                    description: How many metrics failed.
                    format: int32
                    type: integer
                  inconclusive:
                    description: How many metrics were inconclusive.
                    format: int32
                    type: integer
                  successful:
                    description: How many metrics passed.
                    format: int32
                    type: integer
                type: object
              message:
                description: Why it is in this phase.
                type: string
              metricResults:
                description: The state of each metric.
                items:
                  description: The state of one metric.
                  properties:
                    consecutiveError:
                      description: How many errors have come in a row.
                      format: int32
                      type: integer
                    consecutiveSuccess:
                      description: How many passes have come in a row.
                      format: int32
                      type: integer
                    count:
                      description: How many measurements there are.
                      format: int32
                      type: integer
                    dryRun:
                      description: The metric does not affect the result.
                      type: boolean
                    error:
                      description: How many measurements ended in an error.
                      format: int32
                      type: integer
                    failed:
                      description: How many measurements failed.
                      format: int32
                      type: integer
                    inconclusive:
                      description: How many measurements were inconclusive.
                      format: int32
                      type: integer
                    measurements:
                      description: The latest measurements.
                      items:
                        description: One measurement.
                        properties:
                          finishedAt:
                            description: When it ended.
                            format: date-time
                            type: string
                          message:
                            description: Why it is in this phase.
                            type: string
                          metadata:
                            additionalProperties:
                              type: string
                            description: The provider's notes, such as the name of
                              a Job.
                            type: object
                          phase:
                            description: Pending, Running, Successful, Failed, Error
                              or Inconclusive.
                            type: string
                          resumeAt:
                            description: When to look at an unfinished measurement
                              again.
                            format: date-time
                            type: string
                          startedAt:
                            description: When it began.
                            format: date-time
                            type: string
                          value:
                            description: What was measured.
                            type: string
                        required:
                        - phase
                        type: object
                      type: array
                    message:
                      description: Why it is in this phase.
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: The provider's notes, such as the query that it
                        ran.
                      type: object
                    name:
                      description: The name of the metric.
                      type: string
                    phase:
                      description: Pending, Running, Successful, Failed, Error or
                        Inconclusive.
                      type: string
                    successful:
                      description: How many measurements passed.
                      format: int32
                      type: integer
                  required:
                  - name
                  - phase
                  type: object
                type: array
              phase:
                description: Pending, Running, Successful, Failed, Error or Inconclusive.
                type: string
              runSummary:
                description: Totals for the metrics that affect the result.
                properties:
                  count:
                    description: How many metrics there are.
                    format: int32
                    type: integer
                  error:
                    description: How many metrics ended in an error.
                    format: int32
                    type: integer
                  failed:
                    description: How many metrics failed.
                    format: int32
                    type: integer
                  inconclusive:
                    description: How many metrics were inconclusive.
                    format: int32
                    type: integer
                  successful:
                    description: How many metrics passed.
                    format: int32
                    type: integer
                type: object
              startedAt:
                description: When the run began.
                format: date-time
                type: string
            required:
            - phase
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
---
# Source: glidepath/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: analysistemplates.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: AnalysisTemplate
    listKind: AnalysisTemplateList
    plural: analysistemplates
    shortNames:
    - at
    singular: analysistemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Says how to judge a release. Rollouts and Experiments in its
          namespace can use it.
        properties:
          apiVersion:
            description: 'The API group and version: argoproj.io/v1alpha1.'
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The metrics and their arguments.
            properties:
              args:
                description: Values that the metrics can refer to.
                items:
                  description: A value that metrics can refer to.
                  properties:
                    name:
                      description: The name, used in metrics as {{args.NAME}}.
                      type: string
                    value:
                      description: The value.
                      type: string
                    valueFrom:
                      description: Where to get the value.
                      properties:
                        fieldRef:
                          description: Takes the value from a field of the Rollout.
                          properties:
                            fieldPath:
                              description: The path of the field, such as metadata.labels.team.
                              type: string
                          required:
                          - fieldPath
                          type: object
                        secretKeyRef:
                          description: Takes the value from a Secret.
                          properties:
                            key:
                              description: The key within it.
                              type: string
                            name:
                              description: The name of the Secret.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      type: object
                  required:
                  - name
                  type: object
                type: array
              dryRun:
                description: Metrics that are measured but do not affect the result.
                items:
                  description: Picks out metrics.
                  properties:
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  type: object
                type: array
              measurementRetention:
                description: Metrics that keep more or fewer than the latest 10 measurements.
                items:
                  description: A limit for some metrics.
                  properties:
                    limit:
                      description: How many measurements to keep.
                      format: int32
                      type: integer
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  - limit
                  type: object
                type: array
              metrics:
                description: What to measure.
                items:
                  description: One thing to measure, and how to judge it.
                  properties:
                    consecutiveErrorLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many errors may come in a row. 4 if unset.
                      x-kubernetes-int-or-string: true
                    consecutiveSuccessLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many passes in a row make the metric succeed.
                      x-kubernetes-int-or-string: true
                    count:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements to take. With an interval
                        and no count, there is no limit.
                      x-kubernetes-int-or-string: true
                    failureCondition:
                      description: An expression over `result` that makes a measurement
                        fail.
                      type: string
                    failureLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements may fail. 0 if unset; -1
                        for no limit.
                      x-kubernetes-int-or-string: true
                    inconclusiveLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements may be inconclusive. 0 if
                        unset.
                      x-kubernetes-int-or-string: true
                    initialDelay:
                      description: How long to wait before the first measurement.
                      type: string
                    interval:
                      description: The time between measurements. Without it there
                        is only one.
                      type: string
                    name:
                      description: A name that is unique within the analysis.
                      type: string
                    provider:
                      description: Where measurements come from. Set one field.
                      properties:
                        cloudWatch:
                          description: Measures with Amazon CloudWatch.
                          properties:
                            interval:
                              description: How far back the queries look.
                              type: string
                            metricDataQueries:
                              description: The queries to run.
                              items:
                                description: A metric, or an expression over metrics.
                                properties:
                                  expression:
                                    description: A metric math expression.
                                    type: string
                                  id:
                                    description: The name by which expressions refer
                                      to this query.
                                    type: string
                                  label:
                                    description: A label for the result.
                                    type: string
                                  metricStat:
                                    description: A statistic of one metric.
                                    properties:
                                      metric:
                                        description: The metric.
                                        properties:
                                          dimensions:
                                            description: Its dimensions.
                                            items:
                                              description: A dimension.
                                              properties:
                                                name:
                                                  description: Its name.
                                                  type: string
                                                value:
                                                  description: Its value.
                                                  type: string
                                              type: object
                                            type: array
                                          metricName:
                                            description: Its name.
                                            type: string
                                          namespace:
                                            description: Its CloudWatch namespace.
                                            type: string
                                        type: object
                                      period:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: The seconds that each point covers.
                                        x-kubernetes-int-or-string: true
                                      stat:
                                        description: The statistic, such as Average
                                          or p99.
                                        type: string
                                      unit:
                                        description: The unit of the metric.
                                        type: string
                                    type: object
                                  period:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: The seconds that each point covers.
                                    x-kubernetes-int-or-string: true
                                  returnData:
                                    description: Whether the result includes this
                                      query.
                                    type: boolean
                                type: object
                              type: array
                          required:
                          - metricDataQueries
                          type: object
                        datadog:
                          description: Measures with a Datadog query.
                          properties:
                            aggregator:
                              description: Reduces a series to one value (v2).
                              enum:
                              - avg
                              - min
                              - max
                              - sum
                              - last
                              - percentile
                              - mean
                              - l2norm
                              - area
                              type: string
                            apiVersion:
                              default: v1
                              description: The version of the Datadog API.
                              enum:
                              - v1
                              - v2
                              type: string
                            formula:
                              description: Combines the named queries (v2).
                              type: string
                            interval:
                              default: 5m
                              description: How far back the query looks.
                              type: string
                            queries:
                              additionalProperties:
                                type: string
                              description: Named queries for the formula (v2).
                              type: object
                            query:
                              description: The query to run.
                              type: string
                            requestTimeout:
                              description: How long to wait for a reply. 10s if unset.
                              type: string
                            secretRef:
                              description: The Secret that holds the address and keys.
                              properties:
                                name:
                                  description: Its name.
                                  type: string
                                namespaced:
                                  description: Looks in the AnalysisRun's namespace
                                    rather than the controller's.
                                  type: boolean
                              type: object
                          type: object
                        graphite:
                          description: Measures with a Graphite query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        influxdb:
                          description: Measures with an InfluxDB Flux query.
                          properties:
                            profile:
                              description: The Secret that holds the address and credentials.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        job:
                          description: Measures by running a Job, which passes if
                            it completes.
                          properties:
                            metadata:
                              description: The metadata of the Job.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: Annotations to set.
                                  type: object
                                creationTimestamp:
                                  description: Has no use here. Accepted because generated
                                    manifests hold it.
                                  format: date-time
                                  nullable: true
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: Labels to set.
                                  type: object
                              type: object
                            spec:
                              description: A Job spec. See `kubectl explain job.spec`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - spec
                          type: object
                        kayenta:
                          description: Has Kayenta judge the canary against a baseline.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            application:
                              description: The application in Kayenta.
                              type: string
                            canaryConfigName:
                              description: The canary configuration to judge by.
                              type: string
                            configurationAccountName:
                              description: The account that holds the configuration.
                              type: string
                            lookback:
                              description: Compares everything since the run began,
                                not just the metric's last interval.
                              type: boolean
                            metricsAccountName:
                              description: The account that supplies the metrics.
                              type: string
                            scopes:
                              description: What to compare.
                              items:
                                description: One comparison.
                                properties:
                                  controlScope:
                                    description: Where the baseline metrics come from.
                                    properties:
                                      end:
                                        description: The end of the span to compare.
                                        type: string
                                      region:
                                        description: The region of the metrics.
                                        type: string
                                      scope:
                                        description: The value that picks out the
                                          metrics.
                                        type: string
                                      start:
                                        description: The start of the span to compare.
                                        type: string
                                      step:
                                        description: The seconds between points.
                                        format: int64
                                        type: integer
                                    required:
                                    - scope
                                    - region
                                    - step
                                    type: object
                                  experimentScope:
                                    description: Where the canary metrics come from.
                                    properties:
                                      end:
                                        description: The end of the span to compare.
                                        type: string
                                      region:
                                        description: The region of the metrics.
                                        type: string
                                      scope:
                                        description: The value that picks out the
                                          metrics.
                                        type: string
                                      start:
                                        description: The start of the span to compare.
                                        type: string
                                      step:
                                        description: The seconds between points.
                                        format: int64
                                        type: integer
                                    required:
                                    - scope
                                    - region
                                    - step
                                    type: object
                                  name:
                                    description: Its name in the canary configuration.
                                    type: string
                                required:
                                - name
                                - controlScope
                                - experimentScope
                                type: object
                              type: array
                            storageAccountName:
                              description: The account that stores the results.
                              type: string
                            threshold:
                              description: The scores that decide the result.
                              properties:
                                marginal:
                                  description: The lowest score that does not fail.
                                  format: int64
                                  type: integer
                                pass:
                                  description: The lowest score that passes.
                                  format: int64
                                  type: integer
                              required:
                              - pass
                              - marginal
                              type: object
                          required:
                          - address
                          - application
                          - canaryConfigName
                          - configurationAccountName
                          - metricsAccountName
                          - storageAccountName
                          - threshold
                          - scopes
                          type: object
                        newRelic:
                          description: Measures with a New Relic NRQL query.
                          properties:
                            profile:
                              description: The Secret that holds the address and credentials.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                            timeout:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                          required:
                          - query
                          type: object
                        plugin:
                          description: The settings of a metric plugin, under the
                            plugin's name.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        prometheus:
                          description: Measures with a PromQL query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            authentication:
                              description: How to sign in to the server.
                              properties:
                                basicAuth:
                                  description: HTTP basic authentication.
                                  properties:
                                    password:
                                      description: The password.
                                      type: string
                                    username:
                                      description: The user name.
                                      type: string
                                  type: object
                                oauth2:
                                  description: The OAuth 2 client-credentials flow.
                                  properties:
                                    clientId:
                                      description: The client ID.
                                      type: string
                                    clientSecret:
                                      description: The client secret.
                                      type: string
                                    scopes:
                                      description: The scopes to ask for.
                                      items:
                                        type: string
                                      type: array
                                    tokenUrl:
                                      description: Where to ask for a token.
                                      type: string
                                  type: object
                                sigv4:
                                  description: AWS Signature Version 4.
                                  properties:
                                    profile:
                                      description: The AWS profile to sign with.
                                      type: string
                                    region:
                                      description: The AWS region.
                                      type: string
                                    roleArn:
                                      description: A role to assume.
                                      type: string
                                  type: object
                              type: object
                            headers:
                              description: Headers to send with each request.
                              items:
                                description: An HTTP header.
                                properties:
                                  key:
                                    description: Its name.
                                    type: string
                                  value:
                                    description: Its value.
                                    type: string
                                required:
                                - key
                                - value
                                type: object
                              type: array
                            insecure:
                              description: Skips the check of the server's TLS certificate.
                              type: boolean
                            query:
                              description: The query to run.
                              type: string
                            rangeQuery:
                              description: Runs the query over a span of time.
                              properties:
                                end:
                                  description: An expression for the end of the span.
                                  type: string
                                start:
                                  description: An expression for the start of the
                                    span.
                                  type: string
                                step:
                                  description: The time between points, such as 1m.
                                  type: string
                              type: object
                            timeout:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                          type: object
                        skywalking:
                          description: Measures with an Apache SkyWalking query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            interval:
                              description: How far back the query looks.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        wavefront:
                          description: Measures with a Wavefront query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        web:
                          description: Measures with an HTTP request.
                          properties:
                            authentication:
                              description: How to sign in to the server.
                              properties:
                                basicAuth:
                                  description: HTTP basic authentication.
                                  properties:
                                    password:
                                      description: The password.
                                      type: string
                                    username:
                                      description: The user name.
                                      type: string
                                  type: object
                                oauth2:
                                  description: The OAuth 2 client-credentials flow.
                                  properties:
                                    clientId:
                                      description: The client ID.
                                      type: string
                                    clientSecret:
                                      description: The client secret.
                                      type: string
                                    scopes:
                                      description: The scopes to ask for.
                                      items:
                                        type: string
                                      type: array
                                    tokenUrl:
                                      description: Where to ask for a token.
                                      type: string
                                  type: object
                                sigv4:
                                  description: AWS Signature Version 4.
                                  properties:
                                    profile:
                                      description: The AWS profile to sign with.
                                      type: string
                                    region:
                                      description: The AWS region.
                                      type: string
                                    roleArn:
                                      description: A role to assume.
                                      type: string
                                  type: object
                              type: object
                            body:
                              description: The request body, as text.
                              type: string
                            headers:
                              description: Headers to send with each request.
                              items:
                                description: An HTTP header.
                                properties:
                                  key:
                                    description: Its name.
                                    type: string
                                  value:
                                    description: Its value.
                                    type: string
                                required:
                                - key
                                - value
                                type: object
                              type: array
                            insecure:
                              description: Skips the check of the server's TLS certificate.
                              type: boolean
                            jsonBody:
                              description: The request body, as JSON.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            jsonPath:
                              description: Picks the result out of a JSON reply.
                              type: string
                            method:
                              description: GET, POST or PUT. GET if unset.
                              type: string
                            timeoutSeconds:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                            url:
                              description: The URL to call.
                              type: string
                          required:
                          - url
                          type: object
                      type: object
                    successCondition:
                      description: An expression over `result` that makes a measurement
                        pass.
                      type: string
                  required:
                  - name
                  - provider
                  type: object
                type: array
              templates:
                description: The templates whose metrics are measured.
                items:
                  description: An analysis template.
                  properties:
                    clusterScope:
                      description: The template is a ClusterAnalysisTemplate.
                      type: boolean
                    templateName:
                      description: The name of the template.
                      type: string
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
---
# Source: glidepath/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: clusteranalysistemplates.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: ClusterAnalysisTemplate
    listKind: ClusterAnalysisTemplateList
    plural: clusteranalysistemplates
    shortNames:
    - cat
    singular: clusteranalysistemplate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Says how to judge a release. Rollouts and Experiments in every
          namespace can use it.
        properties:
          apiVersion:
            description: 'The API group and version: argoproj.io/v1alpha1.'
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The metrics and their arguments.
            properties:
              args:
                description: Values that the metrics can refer to.
                items:
                  description: A value that metrics can refer to.
                  properties:
                    name:
                      description: The name, used in metrics as {{args.NAME}}.
                      type: string
                    value:
                      description: The value.
                      type: string
                    valueFrom:
                      description: Where to get the value.
                      properties:
                        fieldRef:
                          description: Takes the value from a field of the Rollout.
                          properties:
                            fieldPath:
                              description: The path of the field, such as metadata.labels.team.
                              type: string
                          required:
                          - fieldPath
                          type: object
                        secretKeyRef:
                          description: Takes the value from a Secret.
                          properties:
                            key:
                              description: The key within it.
                              type: string
                            name:
                              description: The name of the Secret.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                      type: object
                  required:
                  - name
                  type: object
                type: array
              dryRun:
                description: Metrics that are measured but do not affect the result.
                items:
                  description: Picks out metrics.
                  properties:
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  type: object
                type: array
              measurementRetention:
                description: Metrics that keep more or fewer than the latest 10 measurements.
                items:
                  description: A limit for some metrics.
                  properties:
                    limit:
                      description: How many measurements to keep.
                      format: int32
                      type: integer
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  - limit
                  type: object
                type: array
              metrics:
                description: What to measure.
                items:
                  description: One thing to measure, and how to judge it.
                  properties:
                    consecutiveErrorLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many errors may come in a row. 4 if unset.
                      x-kubernetes-int-or-string: true
                    consecutiveSuccessLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many passes in a row make the metric succeed.
                      x-kubernetes-int-or-string: true
                    count:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements to take. With an interval
                        and no count, there is no limit.
                      x-kubernetes-int-or-string: true
                    failureCondition:
                      description: An expression over `result` that makes a measurement
                        fail.
                      type: string
                    failureLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements may fail. 0 if unset; -1
                        for no limit.
                      x-kubernetes-int-or-string: true
                    inconclusiveLimit:
                      anyOf:
                      - type: integer
                      - type: string
                      description: How many measurements may be inconclusive. 0 if
                        unset.
                      x-kubernetes-int-or-string: true
                    initialDelay:
                      description: How long to wait before the first measurement.
                      type: string
                    interval:
                      description: The time between measurements. Without it there
                        is only one.
                      type: string
                    name:
                      description: A name that is unique within the analysis.
                      type: string
                    provider:
                      description: Where measurements come from. Set one field.
                      properties:
                        cloudWatch:
                          description: Measures with Amazon CloudWatch.
                          properties:
                            interval:
                              description: How far back the queries look.
                              type: string
                            metricDataQueries:
                              description: The queries to run.
                              items:
                                description: A metric, or an expression over metrics.
                                properties:
                                  expression:
                                    description: A metric math expression.
                                    type: string
                                  id:
                                    description: The name by which expressions refer
                                      to this query.
                                    type: string
                                  label:
                                    description: A label for the result.
                                    type: string
                                  metricStat:
                                    description: A statistic of one metric.
                                    properties:
                                      metric:
                                        description: The metric.
                                        properties:
                                          dimensions:
                                            description: Its dimensions.
                                            items:
                                              description: A dimension.
                                              properties:
                                                name:
                                                  description: Its name.
                                                  type: string
                                                value:
                                                  description: Its value.
                                                  type: string
                                              type: object
                                            type: array
                                          metricName:
                                            description: Its name.
                                            type: string
                                          namespace:
                                            description: Its CloudWatch namespace.
                                            type: string
                                        type: object
                                      period:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: The seconds that each point covers.
                                        x-kubernetes-int-or-string: true
                                      stat:
                                        description: The statistic, such as Average
                                          or p99.
                                        type: string
                                      unit:
                                        description: The unit of the metric.
                                        type: string
                                    type: object
                                  period:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: The seconds that each point covers.
                                    x-kubernetes-int-or-string: true
                                  returnData:
                                    description: Whether the result includes this
                                      query.
                                    type: boolean
                                type: object
                              type: array
                          required:
                          - metricDataQueries
                          type: object
                        datadog:
                          description: Measures with a Datadog query.
                          properties:
                            aggregator:
                              description: Reduces a series to one value (v2).
                              enum:
                              - avg
                              - min
                              - max
                              - sum
                              - last
                              - percentile
                              - mean
                              - l2norm
                              - area
                              type: string
                            apiVersion:
                              default: v1
                              description: The version of the Datadog API.
                              enum:
                              - v1
                              - v2
                              type: string
                            formula:
                              description: Combines the named queries (v2).
                              type: string
                            interval:
                              default: 5m
                              description: How far back the query looks.
                              type: string
                            queries:
                              additionalProperties:
                                type: string
                              description: Named queries for the formula (v2).
                              type: object
                            query:
                              description: The query to run.
                              type: string
                            requestTimeout:
                              description: How long to wait for a reply. 10s if unset.
                              type: string
                            secretRef:
                              description: The Secret that holds the address and keys.
                              properties:
                                name:
                                  description: Its name.
                                  type: string
                                namespaced:
                                  description: Looks in the AnalysisRun's namespace
                                    rather than the controller's.
                                  type: boolean
                              type: object
                          type: object
                        graphite:
                          description: Measures with a Graphite query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        influxdb:
                          description: Measures with an InfluxDB Flux query.
                          properties:
                            profile:
                              description: The Secret that holds the address and credentials.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        job:
                          description: Measures by running a Job, which passes if
                            it completes.
                          properties:
                            metadata:
                              description: The metadata of the Job.
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: Annotations to set.
                                  type: object
                                creationTimestamp:
                                  description: Has no use here. Accepted because generated
                                    manifests hold it.
                                  format: date-time
                                  nullable: true
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: Labels to set.
                                  type: object
                              type: object
                            spec:
                              description: A Job spec. See `kubectl explain job.spec`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - spec
                          type: object
                        kayenta:
                          description: Has Kayenta judge the canary against a baseline.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            application:
                              description: The application in Kayenta.
                              type: string
                            canaryConfigName:
                              description: The canary configuration to judge by.
                              type: string
                            configurationAccountName:
                              description: The account that holds the configuration.
                              type: string
                            lookback:
                              description: Compares everything since the run began,
                                not just the metric's last interval.
                              type: boolean
                            metricsAccountName:
                              description: The account that supplies the metrics.
                              type: string
                            scopes:
                              description: What to compare.
                              items:
                                description: One comparison.
                                properties:
                                  controlScope:
                                    description: Where the baseline metrics come from.
                                    properties:
                                      end:
                                        description: The end of the span to compare.
                                        type: string
                                      region:
                                        description: The region of the metrics.
                                        type: string
                                      scope:
                                        description: The value that picks out the
                                          metrics.
                                        type: string
                                      start:
                                        description: The start of the span to compare.
                                        type: string
                                      step:
                                        description: The seconds between points.
                                        format: int64
                                        type: integer
                                    required:
                                    - scope
                                    - region
                                    - step
                                    type: object
                                  experimentScope:
                                    description: Where the canary metrics come from.
                                    properties:
                                      end:
                                        description: The end of the span to compare.
                                        type: string
                                      region:
                                        description: The region of the metrics.
                                        type: string
                                      scope:
                                        description: The value that picks out the
                                          metrics.
                                        type: string
                                      start:
                                        description: The start of the span to compare.
                                        type: string
                                      step:
                                        description: The seconds between points.
                                        format: int64
                                        type: integer
                                    required:
                                    - scope
                                    - region
                                    - step
                                    type: object
                                  name:
                                    description: Its name in the canary configuration.
                                    type: string
                                required:
                                - name
                                - controlScope
                                - experimentScope
                                type: object
                              type: array
                            storageAccountName:
                              description: The account that stores the results.
                              type: string
                            threshold:
                              description: The scores that decide the result.
                              properties:
                                marginal:
                                  description: The lowest score that does not fail.
                                  format: int64
                                  type: integer
                                pass:
                                  description: The lowest score that passes.
                                  format: int64
                                  type: integer
                              required:
                              - pass
                              - marginal
                              type: object
                          required:
                          - address
                          - application
                          - canaryConfigName
                          - configurationAccountName
                          - metricsAccountName
                          - storageAccountName
                          - threshold
                          - scopes
                          type: object
                        newRelic:
                          description: Measures with a New Relic NRQL query.
                          properties:
                            profile:
                              description: The Secret that holds the address and credentials.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                            timeout:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                          required:
                          - query
                          type: object
                        plugin:
                          description: The settings of a metric plugin, under the
                            plugin's name.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        prometheus:
                          description: Measures with a PromQL query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            authentication:
                              description: How to sign in to the server.
                              properties:
                                basicAuth:
                                  description: HTTP basic authentication.
                                  properties:
                                    password:
                                      description: The password.
                                      type: string
                                    username:
                                      description: The user name.
                                      type: string
                                  type: object
                                oauth2:
                                  description: The OAuth 2 client-credentials flow.
                                  properties:
                                    clientId:
                                      description: The client ID.
                                      type: string
                                    clientSecret:
                                      description: The client secret.
                                      type: string
                                    scopes:
                                      description: The scopes to ask for.
                                      items:
                                        type: string
                                      type: array
                                    tokenUrl:
                                      description: Where to ask for a token.
                                      type: string
                                  type: object
                                sigv4:
                                  description: AWS Signature Version 4.
                                  properties:
                                    profile:
                                      description: The AWS profile to sign with.
                                      type: string
                                    region:
                                      description: The AWS region.
                                      type: string
                                    roleArn:
                                      description: A role to assume.
                                      type: string
                                  type: object
                              type: object
                            headers:
                              description: Headers to send with each request.
                              items:
                                description: An HTTP header.
                                properties:
                                  key:
                                    description: Its name.
                                    type: string
                                  value:
                                    description: Its value.
                                    type: string
                                required:
                                - key
                                - value
                                type: object
                              type: array
                            insecure:
                              description: Skips the check of the server's TLS certificate.
                              type: boolean
                            query:
                              description: The query to run.
                              type: string
                            rangeQuery:
                              description: Runs the query over a span of time.
                              properties:
                                end:
                                  description: An expression for the end of the span.
                                  type: string
                                start:
                                  description: An expression for the start of the
                                    span.
                                  type: string
                                step:
                                  description: The time between points, such as 1m.
                                  type: string
                              type: object
                            timeout:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                          type: object
                        skywalking:
                          description: Measures with an Apache SkyWalking query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            interval:
                              description: How far back the query looks.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        wavefront:
                          description: Measures with a Wavefront query.
                          properties:
                            address:
                              description: The URL of the server.
                              type: string
                            query:
                              description: The query to run.
                              type: string
                          type: object
                        web:
                          description: Measures with an HTTP request.
                          properties:
                            authentication:
                              description: How to sign in to the server.
                              properties:
                                basicAuth:
                                  description: HTTP basic authentication.
                                  properties:
                                    password:
                                      description: The password.
                                      type: string
                                    username:
                                      description: The user name.
                                      type: string
                                  type: object
                                oauth2:
                                  description: The OAuth 2 client-credentials flow.
                                  properties:
                                    clientId:
                                      description: The client ID.
                                      type: string
                                    clientSecret:
                                      description: The client secret.
                                      type: string
                                    scopes:
                                      description: The scopes to ask for.
                                      items:
                                        type: string
                                      type: array
                                    tokenUrl:
                                      description: Where to ask for a token.
                                      type: string
                                  type: object
                                sigv4:
                                  description: AWS Signature Version 4.
                                  properties:
                                    profile:
                                      description: The AWS profile to sign with.
                                      type: string
                                    region:
                                      description: The AWS region.
                                      type: string
                                    roleArn:
                                      description: A role to assume.
                                      type: string
                                  type: object
                              type: object
                            body:
                              description: The request body, as text.
                              type: string
                            headers:
                              description: Headers to send with each request.
                              items:
                                description: An HTTP header.
                                properties:
                                  key:
                                    description: Its name.
                                    type: string
                                  value:
                                    description: Its value.
                                    type: string
                                required:
                                - key
                                - value
                                type: object
                              type: array
                            insecure:
                              description: Skips the check of the server's TLS certificate.
                              type: boolean
                            jsonBody:
                              description: The request body, as JSON.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            jsonPath:
                              description: Picks the result out of a JSON reply.
                              type: string
                            method:
                              description: GET, POST or PUT. GET if unset.
                              type: string
                            timeoutSeconds:
                              description: How many seconds to wait for a reply.
                              format: int64
                              type: integer
                            url:
                              description: The URL to call.
                              type: string
                          required:
                          - url
                          type: object
                      type: object
                    successCondition:
                      description: An expression over `result` that makes a measurement
                        pass.
                      type: string
                  required:
                  - name
                  - provider
                  type: object
                type: array
              templates:
                description: The templates whose metrics are measured.
                items:
                  description: An analysis template.
                  properties:
                    clusterScope:
                      description: The template is a ClusterAnalysisTemplate.
                      type: boolean
                    templateName:
                      description: The name of the template.
                      type: string
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
---
# Source: glidepath/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: experiments.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: Experiment
    listKind: ExperimentList
    plural: experiments
    shortNames:
    - exp
    singular: experiment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Runs groups of pods side by side for a while, so that analyses
          can compare them.
        properties:
          apiVersion:
            description: 'The API group and version: argoproj.io/v1alpha1.'
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: What to run, and for how long.
            properties:
              analyses:
                description: The analyses to run once all pods are available.
                items:
                  description: An analysis to run.
                  properties:
                    args:
                      description: Values for the arguments of the template.
                      items:
                        description: A value that metrics can refer to.
                        properties:
                          name:
                            description: The name, used in metrics as {{args.NAME}}.
                            type: string
                          value:
                            description: The value.
                            type: string
                          valueFrom:
                            description: Where to get the value.
                            properties:
                              fieldRef:
                                description: Takes the value from a field of the Rollout.
                                properties:
                                  fieldPath:
                                    description: The path of the field, such as metadata.labels.team.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              secretKeyRef:
                                description: Takes the value from a Secret.
                                properties:
                                  key:
                                    description: The key within it.
                                    type: string
                                  name:
                                    description: The name of the Secret.
                                    type: string
                                required:
                                - name
                                - key
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    clusterScope:
                      description: The template is a ClusterAnalysisTemplate.
                      type: boolean
                    name:
                      description: A name that is unique within the experiment.
                      type: string
                    requiredForCompletion:
                      description: The experiment lasts until this analysis ends.
                      type: boolean
                    templateName:
                      description: The name of the template.
                      type: string
                  required:
                  - name
                  - templateName
                  type: object
                type: array
              analysisRunMetadata:
                description: Metadata for the AnalysisRuns.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              dryRun:
                description: Metrics that are measured but do not affect the result.
                items:
                  description: Picks out metrics.
                  properties:
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  type: object
                type: array
              duration:
                description: How long to run once all pods are available, such as
                  30m.
                type: string
              measurementRetention:
                description: Metrics that keep more or fewer than the latest 10 measurements.
                items:
                  description: A limit for some metrics.
                  properties:
                    limit:
                      description: How many measurements to keep.
                      format: int32
                      type: integer
                    metricName:
                      description: The name of a metric, or a regular expression for
                        several.
                      type: string
                  required:
                  - metricName
                  - limit
                  type: object
                type: array
              progressDeadlineSeconds:
                description: How long the pods may take to become available. 600 if
                  unset.
                format: int32
                type: integer
              scaleDownDelaySeconds:
                description: How long the pods stay after the experiment ends. 30
                  if unset.
                format: int32
                type: integer
              templates:
                description: The groups of pods to compare.
                items:
                  description: A group of pods.
                  properties:
                    minReadySeconds:
                      description: How long a pod must be ready to count as available.
                      format: int32
                      type: integer
                    name:
                      description: A name that is unique within the experiment.
                      type: string
                    replicas:
                      description: How many pods to run. 1 if unset.
                      format: int32
                      type: integer
                    selector:
                      description: Selects pods by their labels. A pod must meet every
                        part.
                      properties:
                        matchExpressions:
                          description: Tests that the labels of a pod must pass.
                          items:
                            description: A test of one label.
                            properties:
                              key:
                                description: The label to test.
                                type: string
                              operator:
                                description: In, NotIn, Exists or DoesNotExist.
                                type: string
                              values:
                                description: The values for In and NotIn.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: Labels that a pod must have, with these values.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    service:
                      description: Creates a Service for these pods.
                      properties:
                        name:
                          description: Its name. The ReplicaSet's name if unset.
                          type: string
                      type: object
                    template:
                      description: The pods to run. A change here starts a new revision.
                      properties:
                        metadata:
                          description: The metadata of each pod.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations to set.
                              type: object
                            creationTimestamp:
                              description: Has no use here. Accepted because generated
                                manifests hold it.
                              format: date-time
                              nullable: true
                              type: string
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels to set.
                              type: object
                          type: object
                        spec:
                          description: A pod spec, as in a Deployment. See `kubectl
                            explain pod.spec`.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                  required:
                  - name
                  - selector
                  - template
                  type: object
                type: array
              terminate:
                description: Stops the experiment early.
                type: boolean
            required:
            - templates
            type: object
          status:
            description: How far the experiment has come.
            properties:
              analysisRuns:
                description: The state of each analysis.
                items:
                  description: The state of one analysis.
                  properties:
                    analysisRun:
                      description: The name of its AnalysisRun.
                      type: string
                    message:
                      description: Why it is in this phase.
                      type: string
                    name:
                      description: Its name in spec.analyses.
                      type: string
                    phase:
                      description: Pending, Running, Successful, Failed, Error or
                        Inconclusive.
                      type: string
                  required:
                  - name
                  - analysisRun
                  - phase
                  type: object
                type: array
              availableAt:
                description: When all pods became available.
                format: date-time
                type: string
              conditions:
                description: Facts about the experiment.
                items:
                  description: One fact about the object.
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      nullable: true
                      type: string
                    lastUpdateTime:
                      description: When this condition last changed in any way.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: What the condition is about, such as InvalidSpec.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  type: object
                type: array
              message:
                description: Why it is in this phase.
                type: string
              phase:
                description: Pending, Running, Successful, Failed, Error or Inconclusive.
                type: string
              templateStatuses:
                description: The state of each group of pods.
                items:
                  description: The state of one group of pods.
                  properties:
                    availableReplicas:
                      description: How many pods are available.
                      format: int32
                      type: integer
                    collisionCount:
                      description: Salts the hash when the name of the ReplicaSet
                        is taken.
                      format: int32
                      type: integer
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why it is in this phase.
                      type: string
                    name:
                      description: The name of the template.
                      type: string
                    podTemplateHash:
                      description: The hash of the pod template.
                      type: string
                    readyReplicas:
                      description: How many pods are ready.
                      format: int32
                      type: integer
                    replicas:
                      description: How many pods there are.
                      format: int32
                      type: integer
                    serviceName:
                      description: The Service made for these pods.
                      type: string
                    status:
                      description: Progressing, Running, Successful, Failed or Error.
                      type: string
                    updatedReplicas:
                      description: How many pods match the template.
                      format: int32
                      type: integer
                  required:
                  - name
                  - replicas
                  - updatedReplicas
                  - readyReplicas
                  - availableReplicas
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
---
# Source: glidepath/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: releaserecords.glidepath.dev
spec:
  group: glidepath.dev
  names:
    kind: ReleaseRecord
    listKind: ReleaseRecordList
    plural: releaserecords
    singular: releaserecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .record.rollout
      name: Rollout
      type: string
    - jsonPath: .record.revision
      name: Revision
      type: integer
    - jsonPath: .record.outcome
      name: Outcome
      type: string
    - jsonPath: .record.images
      name: Images
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: The record of one attempt to release a revision of a Rollout.
          It outlives the Rollout.
        properties:
          apiVersion:
            description: 'The API group and version: glidepath.dev/v1.'
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          record:
            description: One attempt to make a revision the stable one.
            properties:
              abort:
                description: Why it was aborted.
                properties:
                  cause:
                    description: Command, Analysis, Experiment, Plugin, Hook, Group,
                      ProgressDeadline or Other.
                    type: string
                  message:
                    description: The same, for people.
                    type: string
                required:
                - cause
                type: object
              analysis:
                description: The latest results.
                items:
                  description: What one metric found.
                  properties:
                    measurements:
                      description: How many measurements were taken.
                      format: int32
                      type: integer
                    metric:
                      description: The name of the metric.
                      type: string
                    passed:
                      description: How many of them passed.
                      format: int32
                      type: integer
                    phase:
                      description: Successful, Failed, Error or Inconclusive; or Stopped,
                        if the attempt ended first.
                      type: string
                    role:
                      description: DryRun, if the metric did not affect the result.
                      type: string
                    run:
                      description: The name of the AnalysisRun.
                      type: string
                    startedAt:
                      description: When that was made.
                      format: date-time
                      type: string
                    value:
                      description: The last value that did not pass, or else the last
                        value.
                      type: string
                  required:
                  - run
                  - metric
                  - phase
                  - measurements
                  - passed
                  type: object
                type: array
              attempt:
                description: 1, and one more for each retry of the revision.
                format: int32
                type: integer
              changeCause:
                description: The Rollout's annotation kubernetes.io/change-cause.
                type: string
              commands:
                description: The latest commands, up to the start of the next attempt.
                items:
                  description: One command that a person or a program gave.
                  properties:
                    at:
                      description: When it was given, or else when the controller
                        saw it.
                      format: date-time
                      type: string
                    by:
                      description: Who gave it, on their client's word. Only Glidepath's
                        own clients say.
                      type: string
                    id:
                      description: Its client's name for it, by which it is recorded
                        only once.
                      type: string
                    reason:
                      description: Why, in their words.
                      type: string
                    step:
                      description: The step that the update was at, from 1.
                      format: int32
                      type: integer
                    verb:
                      description: Promote, SkipStep, PromoteFull, Abort, Retry, Pause,
                        Resume, Restart, SetImage, Undo or Rollback.
                      type: string
                  required:
                  - verb
                  - at
                  type: object
                type: array
              configMaps:
                description: The versioned ConfigMaps of its pods.
                items:
                  description: A versioned ConfigMap.
                  properties:
                    copy:
                      description: The name of the copy that the pods use, which changes
                        with its content.
                      type: string
                    name:
                      description: The name of the ConfigMap.
                      type: string
                  required:
                  - name
                  - copy
                  type: object
                type: array
              endedAt:
                description: When it ended.
                format: date-time
                type: string
              hooks:
                description: Its hooks, of which some end after it.
                items:
                  description: One hook that the attempt called for.
                  properties:
                    cause:
                      description: Why it failed.
                      type: string
                    hook:
                      description: before, first-deploy, after or on-abort.
                      type: string
                    run:
                      description: The name of its AnalysisRun.
                      type: string
                    state:
                      description: Owed, Passed or Failed; or Dropped, if it was skipped
                        or overtaken before its verdict.
                      type: string
                  required:
                  - hook
                  - run
                  - state
                  type: object
                type: array
              images:
                description: The images of its containers.
                items:
                  type: string
                type: array
              outcome:
                description: Succeeded, Aborted, TimedOut, Superseded or Deleted.
                  Unset until it has ended.
                type: string
              podHash:
                description: The hash of its pod template.
                type: string
              release:
                description: The release of its group that the revision belongs to.
                type: string
              replaces:
                description: What was stable when it began, if that was another revision.
                properties:
                  configMaps:
                    description: The versioned ConfigMaps of its pods.
                    items:
                      description: A versioned ConfigMap.
                      properties:
                        copy:
                          description: The name of the copy that the pods use, which
                            changes with its content.
                          type: string
                        name:
                          description: The name of the ConfigMap.
                          type: string
                      required:
                      - name
                      - copy
                      type: object
                    type: array
                  images:
                    description: The images of its containers.
                    items:
                      type: string
                    type: array
                  podHash:
                    description: The hash of its pod template.
                    type: string
                  revision:
                    description: The number of the revision.
                    format: int32
                    type: integer
                required:
                - revision
                - podHash
                - images
                type: object
              revision:
                description: The number of the revision.
                format: int32
                type: integer
              rollbackTo:
                description: 'Of a rollback: the earlier revision whose pod template
                  this is.'
                format: int32
                type: integer
              rollout:
                description: The name of the Rollout.
                type: string
              rolloutUID:
                description: Tells the Rollout from an earlier one of its name.
                type: string
              sequence:
                description: Orders the records of one name, from 1.
                format: int32
                type: integer
              startedAt:
                description: When it began. Unset if that was before records were
                  kept.
                format: date-time
                type: string
              step:
                description: The step at which it ended early, from 1.
                format: int32
                type: integer
              steps:
                description: How many steps it had.
                format: int32
                type: integer
            required:
            - rollout
            - rolloutUID
            - sequence
            - revision
            - podHash
            - images
            - attempt
            type: object
            x-kubernetes-map-type: atomic
        required:
        - record
        type: object
    served: true
    storage: true
---
# Source: glidepath/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: rollouts.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: Rollout
    listKind: RolloutList
    plural: rollouts
    shortNames:
    - ro
    singular: rollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.replicas
      name: Current
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Up-to-date
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.phase
      name: Status
      type: string
    - jsonPath: .status.currentStepIndex
      name: Step-Index
      type: integer
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Runs pods as a Deployment does, and updates them by a canary
          or blue-green release.
        properties:
          apiVersion:
            description: 'The API group and version: argoproj.io/v1alpha1.'
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The pods to run, and how to update them.
            properties:
              analysis:
                description: How many finished AnalysisRuns and Experiments to keep.
                properties:
                  successfulRunHistoryLimit:
                    description: Of those that passed. 5 if unset.
                    format: int32
                    type: integer
                  unsuccessfulRunHistoryLimit:
                    description: Of the others. 5 if unset.
                    format: int32
                    type: integer
                type: object
              minReadySeconds:
                description: How long a pod must be ready to count as available. 0
                  if unset.
                format: int32
                type: integer
              paused:
                description: Holds an update where it is. Scaling goes on.
                type: boolean
              progressDeadlineAbort:
                description: Aborts an update that misses its progress deadline.
                type: boolean
              progressDeadlineSeconds:
                description: How long an update may make no progress before it is
                  Degraded. 600 if unset.
                format: int32
                type: integer
              replicas:
                description: 'How many pods to run. If unset: 1, or the current size
                  under an autoscaler.'
                format: int32
                type: integer
              restartAt:
                description: Replaces the pods that were created before this time,
                  once it has come.
                format: date-time
                type: string
              revisionHistoryLimit:
                description: How many old ReplicaSets to keep. 10 if unset.
                format: int32
                type: integer
              rollbackWindow:
                description: Lets a return to a recent revision skip the steps.
                properties:
                  revisions:
                    description: How many revisions back count as recent.
                    format: int32
                    type: integer
                type: object
              selector:
                description: Selects the Rollout's pods. It must match the labels
                  of the template, and cannot be changed.
                nullable: true
                properties:
                  matchExpressions:
                    description: Tests that the labels of a pod must pass.
                    items:
                      description: A test of one label.
                      properties:
                        key:
                          description: The label to test.
                          type: string
                        operator:
                          description: In, NotIn, Exists or DoesNotExist.
                          type: string
                        values:
                          description: The values for In and NotIn.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that a pod must have, with these values.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: .spec.selector is immutable
                  rule: self == oldSelf
              strategy:
                description: How to move to a new revision. Set one field.
                properties:
                  blueGreen:
                    description: Starts the new revision beside the old one, then
                      switches all traffic at once.
                    properties:
                      abortScaleDownDelaySeconds:
                        description: How long the new pods stay after an abort. 30
                          if unset; 0 keeps them.
                        format: int32
                        type: integer
                      activeMetadata:
                        description: Metadata that pods carry only while they are
                          active.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to set.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to set.
                            type: object
                        type: object
                      activeService:
                        description: The Service that carries live traffic.
                        type: string
                      antiAffinity:
                        description: Keeps new pods off the nodes that run stable
                          pods. Set one field.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Uses other nodes where it can.
                            properties:
                              weight:
                                description: How strong the preference is, from 1
                                  to 100.
                                format: int32
                                type: integer
                            required:
                            - weight
                            type: object
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Uses other nodes only. Set it to {}.
                            type: object
                        type: object
                      autoPromotionEnabled:
                        description: Set it to false to wait for someone to promote
                          the Rollout.
                        type: boolean
                      autoPromotionSeconds:
                        description: How long to wait, once the new pods are available,
                          before promoting.
                        format: int32
                        type: integer
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'How many pods a restart may take down at once:
                          a number or a percentage.'
                        x-kubernetes-int-or-string: true
                      postPromotionAnalysis:
                        description: An analysis that runs after the switch, and switches
                          back if it fails.
                        properties:
                          analysisRunMetadata:
                            description: Metadata for the AnalysisRuns.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to set.
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to set.
                                type: object
                            type: object
                          args:
                            description: Values for the arguments of the templates.
                            items:
                              description: A value for an argument of the templates.
                              properties:
                                name:
                                  description: The name, used in metrics as {{args.NAME}}.
                                  type: string
                                value:
                                  description: The value.
                                  type: string
                                valueFrom:
                                  description: Where to get the value.
                                  properties:
                                    fieldRef:
                                      description: Takes the value from a field of
                                        the Rollout.
                                      properties:
                                        fieldPath:
                                          description: The path of the field, such
                                            as metadata.labels.team.
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                    podTemplateHashValue:
                                      description: 'Stable or Latest: takes the pod
                                        hash of that revision.'
                                      type: string
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          dryRun:
                            description: Metrics that are measured but do not affect
                              the result.
                            items:
                              description: Picks out metrics.
                              properties:
                                metricName:
                                  description: The name of a metric, or a regular
                                    expression for several.
                                  type: string
                              required:
                              - metricName
                              type: object
                            type: array
                          measurementRetention:
                            description: Metrics that keep more or fewer than the
                              latest 10 measurements.
                            items:
                              description: A limit for some metrics.
                              properties:
                                limit:
                                  description: How many measurements to keep.
                                  format: int32
                                  type: integer
                                metricName:
                                  description: The name of a metric, or a regular
                                    expression for several.
                                  type: string
                              required:
                              - metricName
                              - limit
                              type: object
                            type: array
                          templates:
                            description: The templates whose metrics are measured.
                            items:
                              description: An analysis template.
                              properties:
                                clusterScope:
                                  description: The template is a ClusterAnalysisTemplate.
                                  type: boolean
                                templateName:
                                  description: The name of the template.
                                  type: string
                              type: object
                            type: array
                        type: object
                      prePromotionAnalysis:
                        description: An analysis that must pass before traffic is
                          switched.
                        properties:
                          analysisRunMetadata:
                            description: Metadata for the AnalysisRuns.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to set.
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to set.
                                type: object
                            type: object
                          args:
                            description: Values for the arguments of the templates.
                            items:
                              description: A value for an argument of the templates.
                              properties:
                                name:
                                  description: The name, used in metrics as {{args.NAME}}.
                                  type: string
                                value:
                                  description: The value.
                                  type: string
                                valueFrom:
                                  description: Where to get the value.
                                  properties:
                                    fieldRef:
                                      description: Takes the value from a field of
                                        the Rollout.
                                      properties:
                                        fieldPath:
                                          description: The path of the field, such
                                            as metadata.labels.team.
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                    podTemplateHashValue:
                                      description: 'Stable or Latest: takes the pod
                                        hash of that revision.'
                                      type: string
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          dryRun:
                            description: Metrics that are measured but do not affect
                              the result.
                            items:
                              description: Picks out metrics.
                              properties:
                                metricName:
                                  description: The name of a metric, or a regular
                                    expression for several.
                                  type: string
                              required:
                              - metricName
                              type: object
                            type: array
                          measurementRetention:
                            description: Metrics that keep more or fewer than the
                              latest 10 measurements.
                            items:
                              description: A limit for some metrics.
                              properties:
                                limit:
                                  description: How many measurements to keep.
                                  format: int32
                                  type: integer
                                metricName:
                                  description: The name of a metric, or a regular
                                    expression for several.
                                  type: string
                              required:
                              - metricName
                              - limit
                              type: object
                            type: array
                          templates:
                            description: The templates whose metrics are measured.
                            items:
                              description: An analysis template.
                              properties:
                                clusterScope:
                                  description: The template is a ClusterAnalysisTemplate.
                                  type: boolean
                                templateName:
                                  description: The name of the template.
                                  type: string
                              type: object
                            type: array
                        type: object
                      previewMetadata:
                        description: Metadata that pods carry only while they are
                          in preview.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to set.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to set.
                            type: object
                        type: object
                      previewReplicaCount:
                        description: How many new pods to run until the promotion.
                          spec.replicas if unset.
                        format: int32
                        type: integer
                      previewService:
                        description: A Service to keep pointed at the newest revision.
                        type: string
                      scaleDownDelayRevisionLimit:
                        description: How many old revisions may wait out their scale-down
                          delay at once.
                        format: int32
                        type: integer
                      scaleDownDelaySeconds:
                        description: How long the old pods stay after the switch.
                          30 if unset.
                        format: int32
                        type: integer
                    required:
                    - activeService
                    type: object
                  canary:
                    description: Moves to the new revision in steps.
                    properties:
                      abortScaleDownDelaySeconds:
                        description: 'With a router: how long canary pods stay after
                          an abort. 30 if unset; 0 keeps them.'
                        format: int32
                        type: integer
                      analysis:
                        description: An analysis that runs alongside the steps, and
                          aborts the update if it fails.
                        properties:
                          analysisRunMetadata:
                            description: Metadata for the AnalysisRuns.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to set.
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to set.
                                type: object
                            type: object
                          args:
                            description: Values for the arguments of the templates.
                            items:
                              description: A value for an argument of the templates.
                              properties:
                                name:
                                  description: The name, used in metrics as {{args.NAME}}.
                                  type: string
                                value:
                                  description: The value.
                                  type: string
                                valueFrom:
                                  description: Where to get the value.
                                  properties:
                                    fieldRef:
                                      description: Takes the value from a field of
                                        the Rollout.
                                      properties:
                                        fieldPath:
                                          description: The path of the field, such
                                            as metadata.labels.team.
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                    podTemplateHashValue:
                                      description: 'Stable or Latest: takes the pod
                                        hash of that revision.'
                                      type: string
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          dryRun:
                            description: Metrics that are measured but do not affect
                              the result.
                            items:
                              description: Picks out metrics.
                              properties:
                                metricName:
                                  description: The name of a metric, or a regular
                                    expression for several.
                                  type: string
                              required:
                              - metricName
                              type: object
                            type: array
                          measurementRetention:
                            description: Metrics that keep more or fewer than the
                              latest 10 measurements.
                            items:
                              description: A limit for some metrics.
                              properties:
                                limit:
                                  description: How many measurements to keep.
                                  format: int32
                                  type: integer
                                metricName:
                                  description: The name of a metric, or a regular
                                    expression for several.
                                  type: string
                              required:
                              - metricName
                              - limit
                              type: object
                            type: array
                          startingStep:
                            description: The index of the step at which it starts.
                            format: int32
                            type: integer
                          templates:
                            description: The templates whose metrics are measured.
                            items:
                              description: An analysis template.
                              properties:
                                clusterScope:
                                  description: The template is a ClusterAnalysisTemplate.
                                  type: boolean
                                templateName:
                                  description: The name of the template.
                                  type: string
                              type: object
                            type: array
                        type: object
                      antiAffinity:
                        description: Keeps new pods off the nodes that run stable
                          pods. Set one field.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Uses other nodes where it can.
                            properties:
                              weight:
                                description: How strong the preference is, from 1
                                  to 100.
                                format: int32
                                type: integer
                            required:
                            - weight
                            type: object
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Uses other nodes only. Set it to {}.
                            type: object
                        type: object
                      canaryMetadata:
                        description: Metadata that pods carry only while they are
                          the canary.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to set.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to set.
                            type: object
                        type: object
                      canaryService:
                        description: A Service to keep pointed at the canary pods.
                        type: string
                      dynamicStableScale:
                        description: 'With a router: shrinks the stable revision as
                          its traffic falls.'
                        type: boolean
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'How many pods may run beyond spec.replicas:
                          a number or a percentage. 25% if unset. Behind a router
                          it holds only if it is set, and with dynamicStableScale.'
                        x-kubernetes-int-or-string: true
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'How many of spec.replicas may be unavailable:
                          a number or a percentage. 25% if unset.'
                        x-kubernetes-int-or-string: true
                      minPodsPerReplicaSet:
                        description: 'With a router: the fewest pods for a revision
                          that gets traffic.'
                        format: int32
                        type: integer
                      pingPong:
                        description: Two Services that take turns at being stable,
                          so that neither is repointed while in use.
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
                        type: object
                      replicaProgressThreshold:
                        description: Lets a step finish before all its pods are available.
                        properties:
                          type:
                            description: Percent or Pods.
                            type: string
                          value:
                            description: The share or number of pods that must be
                              available.
                            format: int32
                            type: integer
                        required:
                        - type
                        - value
                        type: object
                      scaleDownDelayRevisionLimit:
                        description: How many old revisions may wait out their scale-down
                          delay at once.
                        format: int32
                        type: integer
                      scaleDownDelaySeconds:
                        description: 'With a router: how long the old pods stay after
                          a promotion. 30 if unset.'
                        format: int32
                        type: integer
                      stableMetadata:
                        description: Metadata that pods carry only while they are
                          stable.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to set.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to set.
                            type: object
                        type: object
                      stableService:
                        description: A Service to keep pointed at the stable pods.
                        type: string
                      steps:
                        description: The steps of each update, in order. Without any,
                          it is a rolling update.
                        items:
                          description: One step of a canary release. Set one field.
                          properties:
                            analysis:
                              description: Runs an analysis and waits for its result.
                              properties:
                                analysisRunMetadata:
                                  description: Metadata for the AnalysisRuns.
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      description: Annotations to set.
                                      type: object
                                    labels:
                                      additionalProperties:
                                        type: string
                                      description: Labels to set.
                                      type: object
                                  type: object
                                args:
                                  description: Values for the arguments of the templates.
                                  items:
                                    description: A value for an argument of the templates.
                                    properties:
                                      name:
                                        description: The name, used in metrics as
                                          {{args.NAME}}.
                                        type: string
                                      value:
                                        description: The value.
                                        type: string
                                      valueFrom:
                                        description: Where to get the value.
                                        properties:
                                          fieldRef:
                                            description: Takes the value from a field
                                              of the Rollout.
                                            properties:
                                              fieldPath:
                                                description: The path of the field,
                                                  such as metadata.labels.team.
                                                type: string
                                            required:
                                            - fieldPath
                                            type: object
                                          podTemplateHashValue:
                                            description: 'Stable or Latest: takes
                                              the pod hash of that revision.'
                                            type: string
                                        type: object
                                    required:
                                    - name
                                    type: object
                                  type: array
                                dryRun:
                                  description: Metrics that are measured but do not
                                    affect the result.
                                  items:
                                    description: Picks out metrics.
                                    properties:
                                      metricName:
                                        description: The name of a metric, or a regular
                                          expression for several.
                                        type: string
                                    required:
                                    - metricName
                                    type: object
                                  type: array
                                measurementRetention:
                                  description: Metrics that keep more or fewer than
                                    the latest 10 measurements.
                                  items:
                                    description: A limit for some metrics.
                                    properties:
                                      limit:
                                        description: How many measurements to keep.
                                        format: int32
                                        type: integer
                                      metricName:
                                        description: The name of a metric, or a regular
                                          expression for several.
                                        type: string
                                    required:
                                    - metricName
                                    - limit
                                    type: object
                                  type: array
                                templates:
                                  description: The templates whose metrics are measured.
                                  items:
                                    description: An analysis template.
                                    properties:
                                      clusterScope:
                                        description: The template is a ClusterAnalysisTemplate.
                                        type: boolean
                                      templateName:
                                        description: The name of the template.
                                        type: string
                                    type: object
                                  type: array
                              type: object
                            experiment:
                              description: Runs an Experiment and waits for its result.
                              properties:
                                analyses:
                                  description: The analyses to run once all pods are
                                    available.
                                  items:
                                    description: An analysis to run.
                                    properties:
                                      args:
                                        description: Values for the arguments of the
                                          template.
                                        items:
                                          description: A value for an argument of
                                            the templates.
                                          properties:
                                            name:
                                              description: The name, used in metrics
                                                as {{args.NAME}}.
                                              type: string
                                            value:
                                              description: The value.
                                              type: string
                                            valueFrom:
                                              description: Where to get the value.
                                              properties:
                                                fieldRef:
                                                  description: Takes the value from
                                                    a field of the Rollout.
                                                  properties:
                                                    fieldPath:
                                                      description: The path of the
                                                        field, such as metadata.labels.team.
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                podTemplateHashValue:
                                                  description: 'Stable or Latest:
                                                    takes the pod hash of that revision.'
                                                  type: string
                                              type: object
                                          required:
                                          - name
                                          type: object
                                        type: array
                                      clusterScope:
                                        description: The template is a ClusterAnalysisTemplate.
                                        type: boolean
                                      name:
                                        description: A name that is unique within
                                          the experiment.
                                        type: string
                                      requiredForCompletion:
                                        description: The experiment lasts until this
                                          analysis ends.
                                        type: boolean
                                      templateName:
                                        description: The name of the template.
                                        type: string
                                    required:
                                    - name
                                    - templateName
                                    type: object
                                  type: array
                                analysisRunMetadata:
                                  description: Metadata for the AnalysisRuns.
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      description: Annotations to set.
                                      type: object
                                    labels:
                                      additionalProperties:
                                        type: string
                                      description: Labels to set.
                                      type: object
                                  type: object
                                dryRun:
                                  description: Metrics that are measured but do not
                                    affect the result.
                                  items:
                                    description: Picks out metrics.
                                    properties:
                                      metricName:
                                        description: The name of a metric, or a regular
                                          expression for several.
                                        type: string
                                    required:
                                    - metricName
                                    type: object
                                  type: array
                                duration:
                                  description: How long to run once all pods are available,
                                    such as 30m.
                                  type: string
                                scaleDownDelaySeconds:
                                  description: How long the pods stay after the experiment
                                    ends. 30 if unset.
                                  format: int32
                                  type: integer
                                templates:
                                  description: The groups of pods to compare.
                                  items:
                                    description: A group of pods made from a revision
                                      of the Rollout.
                                    properties:
                                      metadata:
                                        description: Extra metadata for these pods.
                                        properties:
                                          annotations:
                                            additionalProperties:
                                              type: string
                                            description: Annotations to set.
                                            type: object
                                          labels:
                                            additionalProperties:
                                              type: string
                                            description: Labels to set.
                                            type: object
                                        type: object
                                      name:
                                        description: A name that is unique within
                                          the experiment.
                                        type: string
                                      replicas:
                                        description: How many pods to run. 1 if unset.
                                        format: int32
                                        type: integer
                                      selector:
                                        description: Selects pods by their labels.
                                          A pod must meet every part.
                                        properties:
                                          matchExpressions:
                                            description: Tests that the labels of
                                              a pod must pass.
                                            items:
                                              description: A test of one label.
                                              properties:
                                                key:
                                                  description: The label to test.
                                                  type: string
                                                operator:
                                                  description: In, NotIn, Exists or
                                                    DoesNotExist.
                                                  type: string
                                                values:
                                                  description: The values for In and
                                                    NotIn.
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            description: Labels that a pod must have,
                                              with these values.
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      service:
                                        description: Creates a Service for these pods.
                                        properties:
                                          name:
                                            description: Its name. The ReplicaSet's
                                              name if unset.
                                            type: string
                                        type: object
                                      specRef:
                                        description: 'The revision to run: stable
                                          or canary.'
                                        type: string
                                      weight:
                                        description: The share of traffic for these
                                          pods. Needs a router.
                                        format: int32
                                        type: integer
                                    required:
                                    - name
                                    - specRef
                                    type: object
                                  type: array
                              required:
                              - templates
                              type: object
                            pause:
                              description: Waits for a time, or until someone promotes
                                the Rollout.
                              properties:
                                duration:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Seconds, or a time such as 10m. Without
                                    it, the step waits for a promotion.
                                  x-kubernetes-int-or-string: true
                              type: object
                            plugin:
                              description: Runs a step plugin.
                              properties:
                                config:
                                  description: The settings to pass to it.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                name:
                                  description: The name of the plugin.
                                  type: string
                              required:
                              - name
                              type: object
                            setCanaryScale:
                              description: Sizes the canary apart from its traffic.
                                Needs a router. Set one field.
                              properties:
                                matchTrafficWeight:
                                  description: Makes the size follow setWeight again.
                                  type: boolean
                                replicas:
                                  description: The size in pods.
                                  format: int32
                                  type: integer
                                weight:
                                  description: The size as a share of spec.replicas.
                                  format: int32
                                  type: integer
                              type: object
                            setHeaderRoute:
                              description: Sends requests with certain headers to
                                the canary.
                              properties:
                                match:
                                  description: The requests to send. Leave it out
                                    to remove the route.
                                  items:
                                    description: A test of one header.
                                    properties:
                                      headerName:
                                        description: The header to test.
                                        type: string
                                      headerValue:
                                        description: A test of a value. Set one field.
                                        properties:
                                          exact:
                                            description: The value is this.
                                            type: string
                                          prefix:
                                            description: The value starts with this.
                                            type: string
                                          regex:
                                            description: The value matches this regular
                                              expression.
                                            type: string
                                        type: object
                                    required:
                                    - headerName
                                    - headerValue
                                    type: object
                                  type: array
                                name:
                                  description: One of trafficRouting.managedRoutes.
                                  type: string
                              type: object
                            setMirrorRoute:
                              description: Sends copies of requests to the canary,
                                and discards its replies.
                              properties:
                                match:
                                  description: The requests to copy. Leave it out
                                    to remove the route.
                                  items:
                                    description: A kind of request.
                                    properties:
                                      headers:
                                        additionalProperties:
                                          description: A test of a value. Set one
                                            field.
                                          properties:
                                            exact:
                                              description: The value is this.
                                              type: string
                                            prefix:
                                              description: The value starts with this.
                                              type: string
                                            regex:
                                              description: The value matches this
                                                regular expression.
                                              type: string
                                          type: object
                                        description: Tests of headers, by name.
                                        type: object
                                      method:
                                        description: A test of the HTTP method.
                                        properties:
                                          exact:
                                            description: The value is this.
                                            type: string
                                          prefix:
                                            description: The value starts with this.
                                            type: string
                                          regex:
                                            description: The value matches this regular
                                              expression.
                                            type: string
                                        type: object
                                      path:
                                        description: A test of the path.
                                        properties:
                                          exact:
                                            description: The value is this.
                                            type: string
                                          prefix:
                                            description: The value starts with this.
                                            type: string
                                          regex:
                                            description: The value matches this regular
                                              expression.
                                            type: string
                                        type: object
                                    type: object
                                  type: array
                                name:
                                  description: One of trafficRouting.managedRoutes.
                                  type: string
                                percentage:
                                  description: The share of those requests to copy.
                                    All of them if unset.
                                  format: int32
                                  type: integer
                              required:
                              - name
                              type: object
                            setWeight:
                              description: Gives the canary this share of the traffic.
                              format: int32
                              type: integer
                          type: object
                        type: array
                      trafficRouting:
                        description: The routers that split traffic. Without one,
                          the share of pods sets the share of traffic.
                        properties:
                          alb:
                            description: Splits traffic with the AWS Load Balancer
                              Controller.
                            properties:
                              annotationPrefix:
                                description: The prefix of the Ingress annotations,
                                  if not alb.ingress.kubernetes.io.
                                type: string
                              ingress:
                                description: The Ingress to manage.
                                type: string
                              ingresses:
                                description: Several Ingresses to manage, in place
                                  of ingress.
                                items:
                                  type: string
                                type: array
                              rootService:
                                description: The backend name in the Ingress rules,
                                  if it is not the stable Service.
                                type: string
                              servicePort:
                                description: The Service port that the load balancer
                                  forwards to.
                                format: int32
                                type: integer
                              stickinessConfig:
                                description: Keeps a client on one target group.
                                properties:
                                  durationSeconds:
                                    description: How long a client stays on its target
                                      group.
                                    format: int64
                                    type: integer
                                  enabled:
                                    description: Turns stickiness on.
                                    type: boolean
                                required:
                                - enabled
                                - durationSeconds
                                type: object
                            required:
                            - servicePort
                            type: object
                          ambassador:
                            description: Splits traffic with Ambassador or Emissary.
                            properties:
                              mappings:
                                description: The Mappings that lead to the stable
                                  Service.
                                items:
                                  type: string
                                type: array
                            required:
                            - mappings
                            type: object
                          apisix:
                            description: Splits traffic with Apache APISIX.
                            properties:
                              route:
                                description: The ApisixRoute to manage.
                                properties:
                                  name:
                                    description: Its name.
                                    type: string
                                  rules:
                                    description: The rules whose weights are set.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - name
                                type: object
                            type: object
                          appMesh:
                            description: Splits traffic with AWS App Mesh.
                            properties:
                              virtualNodeGroup:
                                description: The two VirtualNodes that share the traffic.
                                properties:
                                  canaryVirtualNodeRef:
                                    description: The VirtualNode for the canary pods.
                                    properties:
                                      name:
                                        description: Its name.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  stableVirtualNodeRef:
                                    description: The VirtualNode for the stable pods.
                                    properties:
                                      name:
                                        description: Its name.
                                        type: string
                                    required:
                                    - name
                                    type: object
                                required:
                                - canaryVirtualNodeRef
                                - stableVirtualNodeRef
                                type: object
                              virtualService:
                                description: The VirtualService whose router is managed.
                                properties:
                                  name:
                                    description: Its name.
                                    type: string
                                  routes:
                                    description: The routes whose weights are set.
                                      All of them if empty.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - name
                                type: object
                            type: object
                          istio:
                            description: Splits traffic with Istio.
                            properties:
                              destinationRule:
                                description: Splits by subset rather than by Service.
                                properties:
                                  additionalSubsetNames:
                                    description: Other subsets on the same routes,
                                      which keep their weights.
                                    items:
                                      type: string
                                    type: array
                                  canarySubsetName:
                                    description: The subset that selects the canary
                                      pods.
                                    type: string
                                  name:
                                    description: The DestinationRule to manage.
                                    type: string
                                  stableSubsetName:
                                    description: The subset that selects the stable
                                      pods.
                                    type: string
                                required:
                                - name
                                - canarySubsetName
                                - stableSubsetName
                                type: object
                              virtualService:
                                description: A VirtualService to manage.
                                properties:
                                  name:
                                    description: Its name, or name.namespace for one
                                      in another namespace.
                                    type: string
                                  routes:
                                    description: The HTTP routes whose weights are
                                      set. Not needed if there is only one.
                                    items:
                                      type: string
                                    type: array
                                  tcpRoutes:
                                    description: The TCP routes whose weights are
                                      set.
                                    items:
                                      description: Picks out a TCP route.
                                      properties:
                                        port:
                                          description: The port that it matches.
                                          format: int64
                                          type: integer
                                      type: object
                                    type: array
                                  tlsRoutes:
                                    description: The TLS routes whose weights are
                                      set.
                                    items:
                                      description: Picks out a TLS route.
                                      properties:
                                        port:
                                          description: The port that it matches.
                                          format: int64
                                          type: integer
                                        sniHosts:
                                          description: The SNI hosts that it matches.
                                          items:
                                            type: string
                                          type: array
                                      type: object
                                    type: array
                                required:
                                - name
                                type: object
                              virtualServices:
                                description: Several VirtualServices to manage, in
                                  place of virtualService.
                                items:
                                  description: A VirtualService to manage.
                                  properties:
                                    name:
                                      description: Its name, or name.namespace for
                                        one in another namespace.
                                      type: string
                                    routes:
                                      description: The HTTP routes whose weights are
                                        set. Not needed if there is only one.
                                      items:
                                        type: string
                                      type: array
                                    tcpRoutes:
                                      description: The TCP routes whose weights are
                                        set.
                                      items:
                                        description: Picks out a TCP route.
                                        properties:
                                          port:
                                            description: The port that it matches.
                                            format: int64
                                            type: integer
                                        type: object
                                      type: array
                                    tlsRoutes:
                                      description: The TLS routes whose weights are
                                        set.
                                      items:
                                        description: Picks out a TLS route.
                                        properties:
                                          port:
                                            description: The port that it matches.
                                            format: int64
                                            type: integer
                                          sniHosts:
                                            description: The SNI hosts that it matches.
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                      type: array
                                  required:
                                  - name
                                  type: object
                                type: array
                            type: object
                          managedRoutes:
                            description: The routes that setHeaderRoute and setMirrorRoute
                              steps may use, in order of precedence.
                            items:
                              description: A route that the controller adds and removes.
                              properties:
                                name:
                                  description: Its name.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          maxTrafficWeight:
                            description: The weight that stands for all traffic. 100
                              if unset.
                            format: int32
                            type: integer
                          nginx:
                            description: Splits traffic with ingress-nginx, through
                              a second, canary Ingress.
                            properties:
                              additionalIngressAnnotations:
                                additionalProperties:
                                  type: string
                                description: Annotations for the canary Ingress. Each
                                  key gets the prefix.
                                type: object
                              annotationPrefix:
                                description: The prefix of the Ingress annotations,
                                  if not nginx.ingress.kubernetes.io.
                                type: string
                              canaryIngressAnnotations:
                                additionalProperties:
                                  type: string
                                description: Annotations for the canary Ingress, set
                                  as written.
                                type: object
                              stableIngress:
                                description: The Ingress that leads to the stable
                                  Service.
                                type: string
                              stableIngresses:
                                description: Several such Ingresses, in place of stableIngress.
                                items:
                                  type: string
                                type: array
                            type: object
                          plugins:
                            description: The settings of router plugins, under each
                              plugin's name.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          smi:
                            description: Splits traffic with a Service Mesh Interface
                              TrafficSplit.
                            properties:
                              rootService:
                                description: The Service that clients call. The stable
                                  Service if unset.
                                type: string
                              trafficSplitName:
                                description: The name of the TrafficSplit. The Rollout's
                                  name if unset.
                                type: string
                            type: object
                          traefik:
                            description: Splits traffic with Traefik.
                            properties:
                              weightedTraefikServiceName:
                                description: The weighted TraefikService to manage.
                                type: string
                            required:
                            - weightedTraefikServiceName
                            type: object
                        type: object
                    type: object
                type: object
              template:
                description: The pods to run. A change here starts a new revision.
                properties:
                  metadata:
                    description: The metadata of each pod.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to set.
                        type: object
                      creationTimestamp:
                        description: Has no use here. Accepted because generated manifests
                          hold it.
                        format: date-time
                        nullable: true
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to set.
                        type: object
                    type: object
                  spec:
                    description: A pod spec, as in a Deployment. See `kubectl explain
                      pod.spec`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              workloadRef:
                description: Takes the pod template from another object, in place
                  of spec.template.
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
                    description: 'When to scale the Deployment down: never, onsuccess
                      or progressively. never if unset.'
                    type: string
                type: object
            type: object
          status:
            default:
              conditions:
              - lastTransitionTime: "1970-01-01T00:00:01Z"
                lastUpdateTime: "1970-01-01T00:00:01Z"
                message: No controller had seen this Rollout when it was created
                reason: AwaitingController
                status: "True"
                type: Reconciling
            description: What the controller has observed and decided.
            properties:
              HPAReplicas:
                description: The number of pods that autoscalers see.
                format: int32
                type: integer
              abort:
                description: Set it to return to the stable revision; clear it to
                  retry.
                type: boolean
              abortedAt:
                description: When the update was aborted.
                format: date-time
                type: string
              alb:
                description: The AWS resources behind an Ingress.
                properties:
                  canaryTargetGroup:
                    description: The target group of the canary.
                    properties:
                      arn:
                        description: Its ARN.
                        type: string
                      fullName:
                        description: Its name in CloudWatch metrics.
                        type: string
                      name:
                        description: Its name.
                        type: string
                    required:
                    - name
                    - arn
                    type: object
                  ingress:
                    description: The name of the Ingress.
                    type: string
                  loadBalancer:
                    description: The load balancer.
                    properties:
                      arn:
                        description: Its ARN.
                        type: string
                      fullName:
                        description: Its name in CloudWatch metrics.
                        type: string
                      name:
                        description: Its name.
                        type: string
                    required:
                    - name
                    - arn
                    type: object
                  stableTargetGroup:
                    description: The target group of the stable revision.
                    properties:
                      arn:
                        description: Its ARN.
                        type: string
                      fullName:
                        description: Its name in CloudWatch metrics.
                        type: string
                      name:
                        description: Its name.
                        type: string
                    required:
                    - name
                    - arn
                    type: object
                type: object
              albs:
                description: The AWS resources behind each of several Ingresses.
                items:
                  description: The AWS resources behind an Ingress.
                  properties:
                    canaryTargetGroup:
                      description: The target group of the canary.
                      properties:
                        arn:
                          description: Its ARN.
                          type: string
                        fullName:
                          description: Its name in CloudWatch metrics.
                          type: string
                        name:
                          description: Its name.
                          type: string
                      required:
                      - name
                      - arn
                      type: object
                    ingress:
                      description: The name of the Ingress.
                      type: string
                    loadBalancer:
                      description: The load balancer.
                      properties:
                        arn:
                          description: Its ARN.
                          type: string
                        fullName:
                          description: Its name in CloudWatch metrics.
                          type: string
                        name:
                          description: Its name.
                          type: string
                      required:
                      - name
                      - arn
                      type: object
                    stableTargetGroup:
                      description: The target group of the stable revision.
                      properties:
                        arn:
                          description: Its ARN.
                          type: string
                        fullName:
                          description: Its name in CloudWatch metrics.
                          type: string
                        name:
                          description: Its name.
                          type: string
                      required:
                      - name
                      - arn
                      type: object
                  type: object
                type: array
              availableReplicas:
                description: How many pods have been ready for minReadySeconds.
                format: int32
                type: integer
              blueGreen:
                description: The state of a blue-green release.
                properties:
                  activeSelector:
                    description: The pod hash that the active Service selects.
                    type: string
                  postPromotionAnalysisRunStatus:
                    description: The analysis after the switch.
                    properties:
                      message:
                        description: Why it is in this phase.
                        type: string
                      name:
                        description: The name of the AnalysisRun.
                        type: string
                      status:
                        description: Pending, Running, Successful, Failed, Error or
                          Inconclusive.
                        type: string
                    required:
                    - name
                    - status
                    type: object
                  prePromotionAnalysisRunStatus:
                    description: The analysis before the switch.
                    properties:
                      message:
                        description: Why it is in this phase.
                        type: string
                      name:
                        description: The name of the AnalysisRun.
                        type: string
                      status:
                        description: Pending, Running, Successful, Failed, Error or
                          Inconclusive.
                        type: string
                    required:
                    - name
                    - status
                    type: object
                  previewSelector:
                    description: The pod hash that the preview Service selects.
                    type: string
                  scaleUpPreviewCheckPoint:
                    description: The preview is approved, and is growing to full size
                      for the switch.
                    type: boolean
                type: object
              canary:
                description: The state of a canary release.
                properties:
                  currentBackgroundAnalysisRunStatus:
                    description: The analysis that runs alongside the steps.
                    properties:
                      message:
                        description: Why it is in this phase.
                        type: string
                      name:
                        description: The name of the AnalysisRun.
                        type: string
                      status:
                        description: Pending, Running, Successful, Failed, Error or
                          Inconclusive.
                        type: string
                    required:
                    - name
                    - status
                    type: object
                  currentExperiment:
                    description: The Experiment of the current step.
                    type: string
                  currentStepAnalysisRunStatus:
                    description: The analysis of the current step.
                    properties:
                      message:
                        description: Why it is in this phase.
                        type: string
                      name:
                        description: The name of the AnalysisRun.
                        type: string
                      status:
                        description: Pending, Running, Successful, Failed, Error or
                          Inconclusive.
                        type: string
                    required:
                    - name
                    - status
                    type: object
                  stablePingPong:
                    description: 'Which of the pingPong Services is stable: ping or
                      pong.'
                    type: string
                  stepPluginStatuses:
                    description: What the step plugins have done.
                    items:
                      description: One operation of a step plugin.
                      properties:
                        backoff:
                          description: How long to wait before the next call.
                          type: string
                        disabled:
                          description: The plugin is turned off, so the step is skipped.
                          type: boolean
                        executions:
                          description: How many times the plugin has been called.
                          format: int32
                          type: integer
                        finishedAt:
                          description: When the operation ended.
                          format: date-time
                          type: string
                        index:
                          description: The index of the step.
                          format: int32
                          type: integer
                        message:
                          description: Why it is in this phase.
                          type: string
                        name:
                          description: The name of the plugin.
                          type: string
                        operation:
                          description: Run, Terminate or Abort.
                          type: string
                        phase:
                          description: Running, Successful, Failed or Error.
                          type: string
                        startedAt:
                          description: When the operation began.
                          format: date-time
                          type: string
                        status:
                          description: What the plugin keeps between calls.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        updatedAt:
                          description: When the plugin was last called.
                          format: date-time
                          type: string
                      required:
                      - index
                      - name
                      - operation
                      type: object
                    type: array
                  weights:
                    description: The weights that the routers were last given.
                    properties:
                      additional:
                        description: The traffic for the pods of an experiment.
                        items:
                          description: The traffic for one group of pods.
                          properties:
                            podTemplateHash:
                              description: The hash of its pods.
                              type: string
                            serviceName:
                              description: The Service that leads to it.
                              type: string
                            weight:
                              description: Its share of the traffic.
                              format: int32
                              type: integer
                          required:
                          - weight
                          type: object
                        type: array
                      canary:
                        description: The traffic for the canary.
                        properties:
                          podTemplateHash:
                            description: The hash of its pods.
                            type: string
                          serviceName:
                            description: The Service that leads to it.
                            type: string
                          weight:
                            description: Its share of the traffic.
                            format: int32
                            type: integer
                        required:
                        - weight
                        type: object
                      stable:
                        description: The traffic for the stable revision.
                        properties:
                          podTemplateHash:
                            description: The hash of its pods.
                            type: string
                          serviceName:
                            description: The Service that leads to it.
                            type: string
                          weight:
                            description: Its share of the traffic.
                            format: int32
                            type: integer
                        required:
                        - weight
                        type: object
                      verified:
                        description: Whether the router has confirmed the weights.
                          Unset if it cannot.
                        type: boolean
                    required:
                    - canary
                    - stable
                    type: object
                type: object
              collisionCount:
                description: Salts the pod hash when the name of a new ReplicaSet
                  is taken.
                format: int32
                type: integer
              conditions:
                description: Facts about the Rollout.
                items:
                  description: One fact about the object.
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      nullable: true
                      type: string
                    lastUpdateTime:
                      description: When this condition last changed in any way.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: Available, Progressing, Healthy, Completed, Paused,
                        InvalidSpec, ReplicaFailure or StepPluginUnavailable.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  type: object
                type: array
              controllerPause:
                description: The controller began a pause. With no pauseConditions,
                  someone has ended it.
                type: boolean
              currentPodHash:
                description: The pod hash of the newest revision.
                type: string
              currentStepHash:
                description: The hash of the steps. When it changes, they start again.
                type: string
              currentStepIndex:
                description: The step in progress, from 0. It equals the number of
                  steps once all are done.
                format: int32
                type: integer
              duration:
                description: The timing of the latest update.
                properties:
                  completionStatus:
                    description: How it ended.
                    type: string
                  finishedAt:
                    description: When it ended.
                    format: date-time
                    type: string
                  manualPauseStartedAt:
                    description: When the current wait for a person began.
                    format: date-time
                    type: string
                  rolloutStartedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  totalManualPauseDurationSeconds:
                    description: The seconds spent in earlier waits for a person.
                    format: int64
                    type: integer
                type: object
              message:
                description: Why it is in this phase.
                type: string
              observedGeneration:
                anyOf:
                - type: integer
                - type: string
                description: The metadata.generation that this status describes.
                x-kubernetes-int-or-string: true
              pauseConditions:
                description: Why the controller is waiting. Clearing it promotes the
                  Rollout.
                items:
                  description: One reason for which the controller is waiting.
                  properties:
                    reason:
                      description: What it is waiting on, such as CanaryPauseStep
                        or BlueGreenPause.
                      type: string
                    startTime:
                      description: When the wait began.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - reason
                  type: object
                type: array
              phase:
                description: Healthy, Progressing, Paused or Degraded.
                type: string
              promoteFull:
                description: Set it to skip the remaining steps, pauses and analyses.
                type: boolean
              readyReplicas:
                description: How many pods are ready.
                format: int32
                type: integer
              replicas:
                description: How many pods there are, of all revisions.
                format: int32
                type: integer
              restartedAt:
                description: The latest spec.restartAt that has been carried out.
                format: date-time
                type: string
              selector:
                description: The label selector that autoscalers use.
                type: string
              stableRS:
                description: The pod hash of the stable revision.
                type: string
              updatedReplicas:
                description: How many pods are of the newest revision.
                format: int32
                type: integer
              workloadObservedGeneration:
                description: The generation of the workloadRef object that this status
                  describes.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.HPAReplicas
      status: {}
