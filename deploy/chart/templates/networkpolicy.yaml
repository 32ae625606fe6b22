{{- define "zooserve.rayPods" -}}
matchLabels:
  {{- include "zooserve.labels" . | nindent 2 }}
matchExpressions:
  - key: app.kubernetes.io/component
    operator: In
    values: [gateway, ray-head{{ range $name, $_ := .Values.ray.workers }}, ray-worker-{{ $name }}{{ end }}]
{{- end }}

{{- if .Values.networkPolicy.enabled }}
# Nothing reaches this release's pods, but for what the other policies allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zooserve.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zooserve.labels" . | nindent 6 }}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zooserve.metadata" (list . "-gateway") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zooserve.selector" (list . "gateway") | nindent 6 }}
  ingress:
    - ports: [{ port: 8500 }, { port: 8501 }]
      from:
        - podSelector:
            matchLabels:
              {{- include "zooserve.selector" (list . "loadtest") | nindent 14 }}
        {{- range .Values.networkPolicy.clients }}
        - {{ toJson . }}
        {{- end }}
{{- if .Values.ray.enabled }}
---
# On any port, since Ray's nodes and replicas choose theirs at random.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zooserve.metadata" (list . "-ray") | nindent 2 }}
spec:
  podSelector:
    {{- include "zooserve.rayPods" . | nindent 4 }}
  ingress:
    - from:
        - podSelector:
            {{- include "zooserve.rayPods" . | nindent 12 }}
{{- end }}
{{- if .Values.redis.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zooserve.metadata" (list . "-redis") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zooserve.selector" (list . "redis") | nindent 6 }}
  ingress:
    - ports: [{ port: 6379 }]
      from:
        - podSelector:
            matchLabels:
              {{- include "zooserve.selector" (list . "gateway") | nindent 14 }}
{{- end }}
{{- end }}
