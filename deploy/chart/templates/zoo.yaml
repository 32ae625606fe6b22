{{- with .Values.zoo.url }}
{{- if not (hasPrefix "s3://" .) }}{{ fail "zoo.url must be s3://BUCKET/PREFIX, or empty for a volume" }}{{ end }}
{{- end }}
{{- if not (or .Values.zoo.url .Values.zoo.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "zooserve.metadata" (list . "-zoo") | nindent 2 }}
  annotations:
    # Trained models outlive `helm uninstall`.
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ .Values.zoo.volume.accessMode }}]
  {{- with .Values.zoo.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.zoo.volume.size }} }
{{- end }}
