{{- define "zooserve.gatewayPorts" -}}
selector:
  {{- include "zooserve.selector" (list . "gateway") | nindent 2 }}
ports:
  - { name: grpc, port: 8500, targetPort: grpc, appProtocol: kubernetes.io/h2c }
  - { name: http, port: 8501, targetPort: http, appProtocol: http }
{{- end -}}

# One address, which gives each connection to one gateway.
apiVersion: v1
kind: Service
metadata:
  {{- include "zooserve.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson .Values.gateway.service.annotations }}
spec:
  type: {{ .Values.gateway.service.type }}
  {{- include "zooserve.gatewayPorts" . | nindent 2 }}
---
# The address of every ready gateway, so that one gRPC channel can spread its calls over them.
apiVersion: v1
kind: Service
metadata:
  {{- include "zooserve.metadata" (list . "-gateways") | nindent 2 }}
spec:
  clusterIP: None
  {{- include "zooserve.gatewayPorts" . | nindent 2 }}
