apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "zooserve.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
