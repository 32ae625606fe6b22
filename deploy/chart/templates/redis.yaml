{{- if .Values.redis.enabled }}
{{- $component := list . "redis" }}
# Only a cache: it stores nothing on disk, and the gateways answer without it.
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zooserve.metadata" (list . "-redis") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "zooserve.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "zooserve.selector" $component | nindent 8 }}
    spec:
      {{- include "zooserve.pod" (list . .Values.redis) | nindent 6 }}
      containers:
        - name: redis
          {{- include "zooserve.container" (list . .Values.redis) | nindent 10 }}
          command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, ""]
          args:
            - --requirepass
            - $(REDISCLI_AUTH)
            - --maxmemory
            - {{ quote .Values.redis.maxMemory }}
            - --maxmemory-policy
            - allkeys-lru
          env:
            {{- include "zooserve.secretVariable" (list . "REDISCLI_AUTH" "redis-password") | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          {{- range list "readinessProbe" "livenessProbe" }}
          {{ . }}:
            exec: { command: [redis-cli, -e, -p, "6379", ping] }
            timeoutSeconds: 3
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "zooserve.metadata" (list . "-redis") | nindent 2 }}
spec:
  selector:
    {{- include "zooserve.selector" $component | nindent 4 }}
  ports:
    - { name: redis, port: 6379, targetPort: redis }
{{- end }}
