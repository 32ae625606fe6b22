{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "zooserve.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "zooserve.metadata" (list . "") | nindent 2 }}
data:
  {{- range list "api-key" "admin-key" "redis-password" "auth_token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
