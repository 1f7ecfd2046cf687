# Written by `npm run generate` from src/api/schema. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Rollout
          type: string
          jsonPath: .record.rollout
        - name: Revision
          type: integer
          jsonPath: .record.revision
        - name: Outcome
          type: string
          jsonPath: .record.outcome
        - name: Images
          type: string
          jsonPath: .record.images
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: The record of one attempt to release a revision of a Rollout. It outlives the Rollout.
          type: object
          properties:
            apiVersion:
              description: "The API group and version: glidepath.dev/v1."
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata:
              type: object
            record:
              description: One attempt to make a revision the stable one.
              type: object
              properties:
                rollout:
                  description: The name of the Rollout.
                  type: string
                rolloutUID:
                  description: Tells the Rollout from an earlier one of its name.
                  type: string
                sequence:
                  description: Orders the records of one name, from 1.
                  type: integer
                  format: int32
                revision:
                  description: The number of the revision.
                  type: integer
                  format: int32
                podHash:
                  description: The hash of its pod template.
                  type: string
                images:
                  description: The images of its containers.
                  type: array
                  items:
                    type: string
                configMaps:
                  description: The versioned ConfigMaps of its pods.
                  type: array
                  items:
                    description: A versioned ConfigMap.
                    type: object
                    properties:
                      name:
                        description: The name of the ConfigMap.
                        type: string
                      copy:
                        description: The name of the copy that the pods use, which changes with its content.
                        type: string
                    required:
                      - name
                      - copy
                attempt:
                  description: 1, and one more for each retry of the revision.
                  type: integer
                  format: int32
                release:
                  description: The release of its group that the revision belongs to.
                  type: string
                changeCause:
                  description: The Rollout's annotation kubernetes.io/change-cause.
                  type: string
                replaces:
                  description: What was stable when it began, if that was another revision.
                  type: object
                  properties:
                    revision:
                      description: The number of the revision.
                      type: integer
                      format: int32
                    podHash:
                      description: The hash of its pod template.
                      type: string
                    images:
                      description: The images of its containers.
                      type: array
                      items:
                        type: string
                    configMaps:
                      description: The versioned ConfigMaps of its pods.
                      type: array
                      items:
                        description: A versioned ConfigMap.
                        type: object
                        properties:
                          name:
                            description: The name of the ConfigMap.
                            type: string
                          copy:
                            description: The name of the copy that the pods use, which changes with its content.
                            type: string
                        required:
                          - name
                          - copy
                  required:
                    - revision
                    - podHash
                    - images
                rollbackTo:
                  description: "Of a rollback: the earlier revision whose pod template this is."
                  type: integer
                  format: int32
                startedAt:
                  description: When it began. Unset if that was before records were kept.
                  type: string
                  format: date-time
                endedAt:
                  description: When it ended.
                  type: string
                  format: date-time
                outcome:
                  description: Succeeded, Aborted, TimedOut, Superseded or Deleted. Unset until it has ended.
                  type: string
                step:
                  description: The step at which it ended early, from 1.
                  type: integer
                  format: int32
                steps:
                  description: How many steps it had.
                  type: integer
                  format: int32
                abort:
                  description: Why it was aborted.
                  type: object
                  properties:
                    cause:
                      description: Command, Analysis, Experiment, Plugin, Hook, Group, ProgressDeadline or Other.
                      type: string
                    message:
                      description: The same, for people.
                      type: string
                  required:
                    - cause
                analysis:
                  description: The latest results.
                  type: array
                  items:
                    description: What one metric found.
                    type: object
                    properties:
                      run:
                        description: The name of the AnalysisRun.
                        type: string
                      startedAt:
                        description: When that was made.
                        type: string
                        format: date-time
                      metric:
                        description: The name of the metric.
                        type: string
                      phase:
                        description: Successful, Failed, Error or Inconclusive; or Stopped, if the attempt ended first.
                        type: string
                      value:
                        description: The last value that did not pass, or else the last value.
                        type: string
                      measurements:
                        description: How many measurements were taken.
                        type: integer
                        format: int32
                      passed:
                        description: How many of them passed.
                        type: integer
                        format: int32
                      role:
                        description: DryRun, if the metric did not affect the result.
                        type: string
                    required:
                      - run
                      - metric
                      - phase
                      - measurements
                      - passed
                hooks:
                  description: Its hooks, of which some end after it.
                  type: array
                  items:
                    description: One hook that the attempt called for.
                    type: object
                    properties:
                      hook:
                        description: before, first-deploy, after or on-abort.
                        type: string
                      run:
                        description: The name of its AnalysisRun.
                        type: string
                      state:
                        description: Owed, Passed or Failed; or Dropped, if it was skipped or overtaken before its verdict.
                        type: string
                      cause:
                        description: Why it failed.
                        type: string
                    required:
                      - hook
                      - run
                      - state
                commands:
                  description: The latest commands, up to the start of the next attempt.
                  type: array
                  items:
                    description: One command that a person or a program gave.
                    type: object
                    properties:
                      verb:
                        description: Promote, SkipStep, PromoteFull, Abort, Retry, Pause, Resume, Restart, SetImage, Undo or Rollback.
                        type: string
                      at:
                        description: When it was given, or else when the controller saw it.
                        type: string
                        format: date-time
                      step:
                        description: The step that the update was at, from 1.
                        type: integer
                        format: int32
                      by:
                        description: Who gave it, on their client's word. Only Glidepath's own clients say.
                        type: string
                      reason:
                        description: Why, in their words.
                        type: string
                      id:
                        description: Its client's name for it, by which it is recorded only once.
                        type: string
                    required:
                      - verb
                      - at
              required:
                - rollout
                - rolloutUID
                - sequence
                - revision
                - podHash
                - images
                - attempt
              x-kubernetes-map-type: atomic
          required:
            - record
