{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "glidepath.metadata" (dict "root" . "name" (include "glidepath.serviceAccount" .) "annotations" (list .Values.serviceAccount.annotations)) }}
{{- end }}
