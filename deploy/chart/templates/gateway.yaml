{{- $gateway := .Values.gateway }}
{{- $component := list . "gateway" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zooserve.metadata" (list . "-gateway") | nindent 2 }}
spec:
  replicas: {{ $gateway.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "zooserve.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "zooserve.selector" $component | nindent 8 }}
    spec:
      {{- include "zooserve.pod" (list . $gateway) | nindent 6 }}
      {{- include "zooserve.spread" $component | nindent 6 }}
      # After the delay, calls in flight get 20 s and the Ray node 30 s.
      terminationGracePeriodSeconds: {{ add (ceil $gateway.drainDelaySeconds) 60 }}
      containers:
        - name: gateway
          {{- include "zooserve.container" (list . $gateway) | nindent 10 }}
          {{- if .Values.ray.enabled }}
          # A gateway needs a Ray node beside it. With no CPUs, that node is given no replicas.
          command: [zooserve, ray, worker, --address, {{ include "zooserve.headAddress" . | quote }}]
          args: [--cpus, "0", --health-port, "0", --, zooserve, serve]
          {{- else }}
          command: [zooserve, serve, --edge]
          {{- end }}
          {{- include "zooserve.zooCredentials" . | nindent 10 }}
          env:
            {{- include "zooserve.zooVariable" . | nindent 12 }}
            - { name: ZOOSERVE_MAX_CONNECTION_AGE, value: {{ quote $gateway.maxConnectionAgeSeconds }} }
            - { name: ZOOSERVE_DRAIN_DELAY, value: {{ quote $gateway.drainDelaySeconds }} }
            {{- include "zooserve.secretVariable" (list . "ZOOSERVE_API_KEY" "api-key") | nindent 12 }}
            {{- include "zooserve.secretVariable" (list . "ZOOSERVE_ADMIN_KEY" "admin-key") | nindent 12 }}
            {{- if .Values.ray.enabled }}
            {{- include "zooserve.secretVariable" (list . "RAY_AUTH_TOKEN" "auth_token") | nindent 12 }}
            {{- end }}
            {{- if .Values.redis.enabled }}
            {{- include "zooserve.secretVariable" (list . "REDIS_PASSWORD" "redis-password") | nindent 12 }}
            - name: ZOOSERVE_REDIS
              value: redis://:$(REDIS_PASSWORD)@{{ include "zooserve.name" . }}-redis:6379
            {{- end }}
            {{- range $name, $value := $gateway.env }}
            {{- /* As JSON, since Go would write a large number with an exponent. */}}
            - { name: {{ quote $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }} }
            {{- end }}
          ports:
            - { name: grpc, containerPort: 8500 }
            - { name: http, containerPort: 8501 }
          startupProbe:
            httpGet: { port: http, path: /healthz }
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: { port: 8500 }
            periodSeconds: 5
            timeoutSeconds: 3
          # Not gRPC's check, which also fails while the zoo is empty: a restart would not help.
          livenessProbe:
            httpGet: { port: http, path: /healthz }
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            {{- include "zooserve.scratchMounts" . | nindent 12 }}
            {{- include "zooserve.zooMount" (list . false) | nindent 12 }}
      volumes:
        {{- include "zooserve.scratchVolumes" . | nindent 8 }}
        {{- include "zooserve.zooVolume" . | nindent 8 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "zooserve.metadata" (list . "-gateway") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "zooserve.selector" $component | nindent 6 }}
