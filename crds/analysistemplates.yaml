# Written by `npm run generate` from src/api/schema. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: analysistemplates.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: AnalysisTemplate
    listKind: AnalysisTemplateList
    plural: analysistemplates
    singular: analysistemplate
    shortNames:
      - at
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Says how to judge a release. Rollouts and Experiments in its namespace can use it.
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
              description: The metrics and their arguments.
              type: object
              properties:
                metrics:
                  description: What to measure.
                  type: array
                  items:
                    description: One thing to measure, and how to judge it.
                    type: object
                    properties:
                      name:
                        description: A name that is unique within the analysis.
                        type: string
                      provider:
                        description: Where measurements come from. Set one field.
                        type: object
                        properties:
                          prometheus:
                            description: Measures with a PromQL query.
                            type: object
                            properties:
                              address:
                                description: The URL of the server.
                                type: string
                              query:
                                description: The query to run.
                                type: string
                              rangeQuery:
                                description: Runs the query over a span of time.
                                type: object
                                properties:
                                  start:
                                    description: An expression for the start of the span.
                                    type: string
                                  end:
                                    description: An expression for the end of the span.
                                    type: string
                                  step:
                                    description: The time between points, such as 1m.
                                    type: string
                              authentication:
                                description: How to sign in to the server.
                                type: object
                                properties:
                                  basicAuth:
                                    description: HTTP basic authentication.
                                    type: object
                                    properties:
                                      username:
                                        description: The user name.
                                        type: string
                                      password:
                                        description: The password.
                                        type: string
                                  oauth2:
                                    description: The OAuth 2 client-credentials flow.
                                    type: object
                                    properties:
                                      tokenUrl:
                                        description: Where to ask for a token.
                                        type: string
                                      clientId:
                                        description: The client ID.
                                        type: string
                                      clientSecret:
                                        description: The client secret.
                                        type: string
                                      scopes:
                                        description: The scopes to ask for.
                                        type: array
                                        items:
                                          type: string
                                  sigv4:
                                    description: AWS Signature Version 4.
                                    type: object
                                    properties:
                                      region:
                                        description: The AWS region.
                                        type: string
                                      profile:
                                        description: The AWS profile to sign with.
                                        type: string
                                      roleArn:
                                        description: A role to assume.
                                        type: string
                              headers:
                                description: Headers to send with each request.
                                type: array
                                items:
                                  description: An HTTP header.
                                  type: object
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
                              insecure:
                                description: Skips the check of the server's TLS certificate.
                                type: boolean
                              timeout:
                                description: How many seconds to wait for a reply.
                                type: integer
                                format: int64
                          web:
                            description: Measures with an HTTP request.
                            type: object
                            properties:
                              url:
                                description: The URL to call.
                                type: string
                              method:
                                description: GET, POST or PUT. GET if unset.
                                type: string
                              body:
                                description: The request body, as text.
                                type: string
                              jsonBody:
                                description: The request body, as JSON.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              jsonPath:
                                description: Picks the result out of a JSON reply.
                                type: string
                              authentication:
                                description: How to sign in to the server.
                                type: object
                                properties:
                                  basicAuth:
                                    description: HTTP basic authentication.
                                    type: object
                                    properties:
                                      username:
                                        description: The user name.
                                        type: string
                                      password:
                                        description: The password.
                                        type: string
                                  oauth2:
                                    description: The OAuth 2 client-credentials flow.
                                    type: object
                                    properties:
                                      tokenUrl:
                                        description: Where to ask for a token.
                                        type: string
                                      clientId:
                                        description: The client ID.
                                        type: string
                                      clientSecret:
                                        description: The client secret.
                                        type: string
                                      scopes:
                                        description: The scopes to ask for.
                                        type: array
                                        items:
                                          type: string
                                  sigv4:
                                    description: AWS Signature Version 4.
                                    type: object
                                    properties:
                                      region:
                                        description: The AWS region.
                                        type: string
                                      profile:
                                        description: The AWS profile to sign with.
                                        type: string
                                      roleArn:
                                        description: A role to assume.
                                        type: string
                              headers:
                                description: Headers to send with each request.
                                type: array
                                items:
                                  description: An HTTP header.
                                  type: object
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
                              insecure:
                                description: Skips the check of the server's TLS certificate.
                                type: boolean
                              timeoutSeconds:
                                description: How many seconds to wait for a reply.
                                type: integer
                                format: int64
                            required:
                              - url
                          job:
                            description: Measures by running a Job, which passes if it completes.
                            type: object
                            properties:
                              metadata:
                                description: The metadata of the Job.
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
                                description: A Job spec. See `kubectl explain job.spec`.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                              - spec
                          datadog:
                            description: Measures with a Datadog query.
                            type: object
                            properties:
                              apiVersion:
                                description: The version of the Datadog API.
                                type: string
                                enum:
                                  - v1
                                  - v2
                                default: v1
                              interval:
                                description: How far back the query looks.
                                type: string
                                default: 5m
                              requestTimeout:
                                description: How long to wait for a reply. 10s if unset.
                                type: string
                              query:
                                description: The query to run.
                                type: string
                              queries:
                                description: Named queries for the formula (v2).
                                type: object
                                additionalProperties:
                                  type: string
                              formula:
                                description: Combines the named queries (v2).
                                type: string
                              aggregator:
                                description: Reduces a series to one value (v2).
                                type: string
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
                              secretRef:
                                description: The Secret that holds the address and keys.
                                type: object
                                properties:
                                  name:
                                    description: Its name.
                                    type: string
                                  namespaced:
                                    description: Looks in the AnalysisRun's namespace rather than the controller's.
                                    type: boolean
                          cloudWatch:
                            description: Measures with Amazon CloudWatch.
                            type: object
                            properties:
                              interval:
                                description: How far back the queries look.
                                type: string
                              metricDataQueries:
                                description: The queries to run.
                                type: array
                                items:
                                  description: A metric, or an expression over metrics.
                                  type: object
                                  properties:
                                    id:
                                      description: The name by which expressions refer to this query.
                                      type: string
                                    expression:
                                      description: A metric math expression.
                                      type: string
                                    label:
                                      description: A label for the result.
                                      type: string
                                    period:
                                      description: The seconds that each point covers.
                                      anyOf:
                                        - type: integer
                                        - type: string
                                      x-kubernetes-int-or-string: true
                                    returnData:
                                      description: Whether the result includes this query.
                                      type: boolean
                                    metricStat:
                                      description: A statistic of one metric.
                                      type: object
                                      properties:
                                        metric:
                                          description: The metric.
                                          type: object
                                          properties:
                                            namespace:
                                              description: Its CloudWatch namespace.
                                              type: string
                                            metricName:
                                              description: Its name.
                                              type: string
                                            dimensions:
                                              description: Its dimensions.
                                              type: array
                                              items:
                                                description: A dimension.
                                                type: object
                                                properties:
                                                  name:
                                                    description: Its name.
                                                    type: string
                                                  value:
                                                    description: Its value.
                                                    type: string
                                        period:
                                          description: The seconds that each point covers.
                                          anyOf:
                                            - type: integer
                                            - type: string
                                          x-kubernetes-int-or-string: true
                                        stat:
                                          description: The statistic, such as Average or p99.
                                          type: string
                                        unit:
                                          description: The unit of the metric.
                                          type: string
                            required:
                              - metricDataQueries
                          kayenta:
                            description: Has Kayenta judge the canary against a baseline.
                            type: object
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
                              metricsAccountName:
                                description: The account that supplies the metrics.
                                type: string
                              storageAccountName:
                                description: The account that stores the results.
                                type: string
                              lookback:
                                description: Compares everything since the run began, not just the metric's last interval.
                                type: boolean
                              threshold:
                                description: The scores that decide the result.
                                type: object
                                properties:
                                  pass:
                                    description: The lowest score that passes.
                                    type: integer
                                    format: int64
                                  marginal:
                                    description: The lowest score that does not fail.
                                    type: integer
                                    format: int64
                                required:
                                  - pass
                                  - marginal
                              scopes:
                                description: What to compare.
                                type: array
                                items:
                                  description: One comparison.
                                  type: object
                                  properties:
                                    name:
                                      description: Its name in the canary configuration.
                                      type: string
                                    controlScope:
                                      description: Where the baseline metrics come from.
                                      type: object
                                      properties:
                                        scope:
                                          description: The value that picks out the metrics.
                                          type: string
                                        region:
                                          description: The region of the metrics.
                                          type: string
                                        step:
                                          description: The seconds between points.
                                          type: integer
                                          format: int64
                                        start:
                                          description: The start of the span to compare.
                                          type: string
                                        end:
                                          description: The end of the span to compare.
                                          type: string
                                      required:
                                        - scope
                                        - region
                                        - step
                                    experimentScope:
                                      description: Where the canary metrics come from.
                                      type: object
                                      properties:
                                        scope:
                                          description: The value that picks out the metrics.
                                          type: string
                                        region:
                                          description: The region of the metrics.
                                          type: string
                                        step:
                                          description: The seconds between points.
                                          type: integer
                                          format: int64
                                        start:
                                          description: The start of the span to compare.
                                          type: string
                                        end:
                                          description: The end of the span to compare.
                                          type: string
                                      required:
                                        - scope
                                        - region
                                        - step
                                  required:
                                    - name
                                    - controlScope
                                    - experimentScope
                            required:
                              - address
                              - application
                              - canaryConfigName
                              - configurationAccountName
                              - metricsAccountName
                              - storageAccountName
                              - threshold
                              - scopes
                          graphite:
                            description: Measures with a Graphite query.
                            type: object
                            properties:
                              address:
                                description: The URL of the server.
                                type: string
                              query:
                                description: The query to run.
                                type: string
                          influxdb:
                            description: Measures with an InfluxDB Flux query.
                            type: object
                            properties:
                              profile:
                                description: The Secret that holds the address and credentials.
                                type: string
                              query:
                                description: The query to run.
                                type: string
                          newRelic:
                            description: Measures with a New Relic NRQL query.
                            type: object
                            properties:
                              profile:
                                description: The Secret that holds the address and credentials.
                                type: string
                              query:
                                description: The query to run.
                                type: string
                              timeout:
                                description: How many seconds to wait for a reply.
                                type: integer
                                format: int64
                            required:
                              - query
                          skywalking:
                            description: Measures with an Apache SkyWalking query.
                            type: object
                            properties:
                              address:
                                description: The URL of the server.
                                type: string
                              query:
                                description: The query to run.
                                type: string
                              interval:
                                description: How far back the query looks.
                                type: string
                          wavefront:
                            description: Measures with a Wavefront query.
                            type: object
                            properties:
                              address:
                                description: The URL of the server.
                                type: string
                              query:
                                description: The query to run.
                                type: string
                          plugin:
                            description: The settings of a metric plugin, under the plugin's name.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                      initialDelay:
                        description: How long to wait before the first measurement.
                        type: string
                      interval:
                        description: The time between measurements. Without it there is only one.
                        type: string
                      count:
                        description: How many measurements to take. With an interval and no count, there is no limit.
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                      successCondition:
                        description: An expression over `result` that makes a measurement pass.
                        type: string
                      failureCondition:
                        description: An expression over `result` that makes a measurement fail.
                        type: string
                      failureLimit:
                        description: How many measurements may fail. 0 if unset; -1 for no limit.
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                      inconclusiveLimit:
                        description: How many measurements may be inconclusive. 0 if unset.
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                      consecutiveErrorLimit:
                        description: How many errors may come in a row. 4 if unset.
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                      consecutiveSuccessLimit:
                        description: How many passes in a row make the metric succeed.
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                    required:
                      - name
                      - provider
                args:
                  description: Values that the metrics can refer to.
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
          required:
            - spec
