{{/* The operator's own probes would ask the dashboard, which the launcher leaves out. */}}
{{- define "zooserve.rayProbes" -}}
startupProbe:
  httpGet: { port: health, path: /api/healthz }
  periodSeconds: 2
  failureThreshold: 150
{{- range list "readinessProbe" "livenessProbe" }}
{{ . }}:
  httpGet: { port: health, path: /api/healthz }
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}
{{- end }}

{{- if .Values.ray.enabled }}
{{- $groups := dict }}
{{- range $name, $group := .Values.ray.workers }}
{{- if int $group.replicas }}{{ $_ := set $groups $name $group }}{{ end }}
{{- end }}
{{- if not $groups }}{{ fail "no group in ray.workers has replicas, so no model could run" }}{{ end }}
# Not a RayService: the gateways deploy what the zoo holds, and a RayService would want that list.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  {{- include "zooserve.metadata" (list . "") | nindent 2 }}
  annotations:
    # The pods run zooserve's launcher, and not the `ray start` that the operator would write.
    ray.io/overwrite-container-cmd: "true"
spec:
  rayVersion: 2.61.0
  authOptions: { mode: token, secretName: {{ include "zooserve.secretName" . }} }
  # Or the pods would keep their old image after an upgrade.
  upgradeStrategy: { type: Recreate }
  headGroupSpec:
    rayStartParams: {}
    template:
      metadata:
        labels:
          {{- include "zooserve.selector" (list . "ray-head") | nindent 10 }}
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
      spec:
        {{- include "zooserve.pod" (list . .Values.ray.head) | nindent 8 }}
        containers:
          - name: ray-head
            {{- include "zooserve.container" (list . .Values.ray.head) | nindent 12 }}
            command: [zooserve, ray, head]
            args: [--host, $(POD_IP), --port, "6379", --health-port, "52365"]
            env:
              - name: POD_IP
                valueFrom:
                  fieldRef: { fieldPath: status.podIP }
              {{- include "zooserve.secretVariable" (list . "RAY_AUTH_TOKEN" "auth_token") | nindent 14 }}
            ports:
              - { name: gcs-server, containerPort: 6379 }
              - { name: health, containerPort: 52365 }
            {{- include "zooserve.rayProbes" . | nindent 12 }}
            volumeMounts:
              {{- include "zooserve.scratchMounts" . | nindent 14 }}
        volumes:
          {{- include "zooserve.scratchVolumes" . | nindent 10 }}
  workerGroupSpecs:
    {{- range $name, $group := $groups }}
    {{- $component := list $ (printf "ray-worker-%s" $name) }}
    - groupName: {{ quote $name }}
      replicas: {{ $group.replicas }}
      minReplicas: {{ $group.replicas }}
      maxReplicas: {{ $group.replicas }}
      rayStartParams: {}
      template:
        metadata:
          labels:
            {{- include "zooserve.selector" $component | nindent 12 }}
        spec:
          {{- include "zooserve.pod" (list $ $group) | nindent 10 }}
          {{- include "zooserve.spread" $component | nindent 10 }}
          # The node takes up to 30 s to hand its replicas over.
          terminationGracePeriodSeconds: 40
          containers:
            - name: ray-worker
              {{- include "zooserve.container" (list $ $group) | nindent 14 }}
              command: [zooserve, ray, worker]
              args: [--address, {{ include "zooserve.headAddress" $ | quote }}, --health-port, "52365"]
              {{- include "zooserve.zooCredentials" $ | nindent 14 }}
              env:
                {{- include "zooserve.secretVariable" (list $ "RAY_AUTH_TOKEN" "auth_token") | nindent 16 }}
              ports:
                - { name: health, containerPort: 52365 }
              {{- include "zooserve.rayProbes" $ | nindent 14 }}
              volumeMounts:
                {{- include "zooserve.scratchMounts" $ | nindent 16 }}
                {{- include "zooserve.zooMount" (list $ true) | nindent 16 }}
          volumes:
            {{- include "zooserve.scratchVolumes" $ | nindent 12 }}
            {{- include "zooserve.zooVolume" $ | nindent 12 }}
    {{- end }}
{{- range $name, $group := $groups }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "zooserve.metadata" (list $ (printf "-ray-worker-%s" $name)) | nindent 2 }}
spec:
  # Not maxUnavailable, which works only for pods of an owner that Kubernetes can scale.
  minAvailable: {{ sub $group.replicas 1 }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "zooserve.selector" (list $ (printf "ray-worker-%s" $name)) | nindent 6 }}
{{- end }}
{{- end }}
