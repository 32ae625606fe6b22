{{/* Short enough for the suffixes that KubeRay and CronJobs add. */}}
{{- define "zooserve.name" -}}
{{- $name := ternary .Release.Name (printf "%s-zooserve" .Release.Name) (contains "zooserve" .Release.Name) -}}
{{- $name | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "zooserve.secretName" -}}
{{- .Values.existingSecret | default (include "zooserve.name" .) -}}
{{- end }}

{{- define "zooserve.image" -}}
{{- .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion -}}
{{- end }}

{{/* The Service that KubeRay makes for the head. */}}
{{- define "zooserve.headAddress" -}}
{{- include "zooserve.name" . }}-head-svc:6379
{{- end }}

{{/* Not app.kubernetes.io/name, which KubeRay sets on its pods. */}}
{{- define "zooserve.labels" -}}
app.kubernetes.io/part-of: zooserve
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root and a component's name. */}}
{{- define "zooserve.selector" -}}
{{ include "zooserve.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root and a suffix for the name. */}}
{{- define "zooserve.metadata" -}}
name: {{ include "zooserve.name" (first .) }}{{ last . }}
labels:
  {{- include "zooserve.labels" (first .) | nindent 2 }}
{{- end }}
