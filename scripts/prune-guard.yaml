---
# Version 0.1.0 of operator.yaml held the namespace and the notification ConfigMap, so an upgrade that prunes would
# delete them, with your Secrets and settings. This refuses that. It has no server and needs none: it is a webhook
# because an admission policy takes a second to come into force, and a prune follows the apply at once.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: glidepath-keep-namespace
  labels:
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/instance: glidepath
  annotations:
    # Within a wave, Argo CD prunes first.
    argocd.argoproj.io/sync-wave: '-1'
webhooks:
  - name: kept-on-purpose.while-glidepath-is-installed.glidepath.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: { namespace: glidepath, name: none }
    namespaceSelector:
      matchLabels: { kubernetes.io/metadata.name: glidepath }
    rules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [DELETE]
        resources: [namespaces, configmaps]
    matchConditions:
      - name: holds-what-is-yours
        expression: >-
          request.kind.kind == 'Namespace' ||
          (oldObject.metadata.name == 'argo-rollouts-notification-configmap' && has(oldObject.data) &&
          has(oldObject.metadata.labels) && 'app.kubernetes.io/name' in oldObject.metadata.labels &&
          oldObject.metadata.labels['app.kubernetes.io/name'] == 'glidepath')
