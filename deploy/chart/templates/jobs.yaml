{{/* A Job's spec. Takes the root, a command of zooserve's, its arguments and how often to retry. */}}
{{- define "zooserve.job" -}}
{{- $root := first . }}
{{- $command := index . 1 }}
{{- $jobs := $root.Values.jobs }}
{{- $isClient := eq $command "loadtest" }}
{{- $dataClaim := ternary "" $jobs.dataClaim (eq $command "init") -}}
backoffLimit: {{ last . }}
template:
  metadata:
    labels:
      {{- include "zooserve.selector" (list $root $command) | nindent 6 }}
  spec:
    {{- include "zooserve.pod" (list $root $jobs) | nindent 4 }}
    restartPolicy: Never
    containers:
      - name: {{ $command }}
        {{- include "zooserve.container" (list $root $jobs) | nindent 8 }}
        command: [zooserve, {{ $command }}]
        args: {{ index . 2 | toStrings | toJson }}
        {{- if $isClient }}
        env:
          - { name: ZOOSERVE_ADDRESS, value: "{{ include "zooserve.name" $root }}-gateways:8500" }
          {{- include "zooserve.secretVariable" (list $root "ZOOSERVE_API_KEY" "api-key") | nindent 10 }}
        {{- else }}
        {{- include "zooserve.zooCredentials" $root | nindent 8 }}
        env:
          {{- include "zooserve.zooVariable" $root | nindent 10 }}
        {{- end }}
        volumeMounts:
          {{- include "zooserve.scratchMounts" $root | nindent 10 }}
          {{- if not $isClient }}
          {{- include "zooserve.zooMount" (list $root false) | nindent 10 }}
          {{- end }}
          {{- if $dataClaim }}
          - { name: data, mountPath: /data, readOnly: true }
          {{- end }}
    volumes:
      {{- include "zooserve.scratchVolumes" $root | nindent 6 }}
      {{- if not $isClient }}
      {{- include "zooserve.zooVolume" $root | nindent 6 }}
      {{- end }}
      {{- with $dataClaim }}
      - { name: data, persistentVolumeClaim: { claimName: {{ quote . }} } }
      {{- end }}
{{- end }}

{{- if .Values.jobs.starters }}
# Not a hook: those run after `--wait`, which would be waiting for gateways that have no model yet.
# A Job cannot be changed, so each revision has its own.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "zooserve.metadata" (list . (printf "-init-%d" .Release.Revision)) | nindent 2 }}
spec:
  {{- include "zooserve.job" (list . "init" list 6) | nindent 2 }}
{{- end }}

{{- range $command := list "train" "loadtest" }}
{{- $job := get $.Values.jobs $command }}
---
# As a CronJob, because a plain Job would run again at every upgrade.
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "zooserve.metadata" (list $ (printf "-%s" $command)) | nindent 2 }}
spec:
  schedule: {{ $job.schedule | default "@yearly" | quote }}
  suspend: {{ not $job.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      {{- include "zooserve.job" (list $ $command $job.arguments 0) | nindent 6 }}
{{- end }}
