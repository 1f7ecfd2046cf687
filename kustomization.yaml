# kubectl apply --server-side -k .
# prerequisites.yaml is left out, so that `kubectl delete -k .` deletes no Rollout. Apply it first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - operator.yaml
configurations:
  - kustomization-config.yaml
