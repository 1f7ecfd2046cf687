{{- /* A pin that is not on record is not ours to keep: another controller has moved it. */}}
{{- define "glidepath.serviceIsUnpinned" }}
has(object.spec.selector) && size(object.spec.selector) > 0 &&
!('rollouts-pod-template-hash' in object.spec.selector) &&
has(oldObject.spec.selector) && 'rollouts-pod-template-hash' in oldObject.spec.selector &&
oldObject.spec.selector['rollouts-pod-template-hash'] == oldObject.metadata.annotations['glidepath.dev/pinned-hash']
{{- end }}
{{- define "glidepath.repinService" }}
[JSONPatch{op: 'add', path: '/spec/selector/rollouts-pod-template-hash',
value: oldObject.spec.selector['rollouts-pod-template-hash']}]
{{- end }}

{{- /* The pinned subsets of the old object that have the name of `subset`, if that has no pin. */}}
{{- define "glidepath.lostPins" -}}
oldObject.spec.subsets.filter(old,
has(subset.name) && has(old.name) && old.name == subset.name &&
!(has(subset.labels) && 'rollouts-pod-template-hash' in subset.labels) &&
has(old.labels) && 'rollouts-pod-template-hash' in old.labels &&
old.labels['rollouts-pod-template-hash'] in oldObject.metadata.annotations['glidepath.dev/pinned-hash'].split(','))
{{- end }}
{{- define "glidepath.subsetIsUnpinned" }}
has(object.spec) && has(object.spec.subsets) && has(oldObject.spec) && has(oldObject.spec.subsets) &&
object.spec.subsets.exists(subset, size({{ include "glidepath.lostPins" . }}) > 0)
{{- end }}
{{- define "glidepath.repinSubsets" }}
object.spec.subsets.transformList(index, subset, {{ include "glidepath.lostPins" . }}.map(old,
has(subset.labels)
? JSONPatch{op: 'add', path: '/spec/subsets/' + string(index) + '/labels/rollouts-pod-template-hash',
value: old.labels['rollouts-pod-template-hash']}
: JSONPatch{op: 'add', path: '/spec/subsets/' + string(index) + '/labels',
value: {'rollouts-pod-template-hash': old.labels['rollouts-pod-template-hash']}}
)).filter(patches, size(patches) > 0).map(patches, patches[0])
{{- end }}

{{- if include "glidepath.selectorPolicyVersion" . }}
{{- include "glidepath.pinPolicy" (dict "root" . "suffix" "-keep-pins" "group" "" "resource" "services"
  "isUnpinned" (include "glidepath.serviceIsUnpinned" .) "repin" (include "glidepath.repinService" .)) }}
{{- include "glidepath.pinPolicy" (dict "root" . "suffix" "-keep-subset-pins" "group" "networking.istio.io" "resource" "destinationrules"
  "isUnpinned" (include "glidepath.subsetIsUnpinned" .) "repin" (include "glidepath.repinSubsets" .)) }}
{{- end }}
