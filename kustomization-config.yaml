# An overlay that moves Glidepath to another namespace moves the guard against pruning that namespace with it.
namespace:
  - kind: ValidatingWebhookConfiguration
    path: webhooks/namespaceSelector/matchLabels/kubernetes.io\/metadata.name
