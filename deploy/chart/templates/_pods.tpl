{{/* What every pod's spec has. Takes the root and the component's values. */}}
{{- define "zooserve.pod" -}}
{{- $root := first . -}}
serviceAccountName: {{ include "zooserve.name" $root }}
automountServiceAccountToken: false
{{- /* A Service called zooserve would otherwise set ZOOSERVE_PORT. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with (last .).nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with (last .).tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{/* What every container has. Takes the root and the component's values. */}}
{{- define "zooserve.container" -}}
image: {{ (last .).image | default (include "zooserve.image" (first .)) | quote }}
imagePullPolicy: {{ (first .).Values.image.pullPolicy }}
resources: {{ required "each component needs resources" (last .).resources | toJson }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* A variable from the Secret. Takes the root, the variable's name and the key. */}}
{{- define "zooserve.secretVariable" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: { name: {{ include "zooserve.secretName" (first .) }}, key: {{ last . }} }
{{- end }}

{{- define "zooserve.scratchVolumes" -}}
- { name: home, emptyDir: {} }
- { name: tmp, emptyDir: {} }
- { name: shared-mem, emptyDir: { medium: Memory } }
{{- end }}

{{- define "zooserve.scratchMounts" -}}
- { name: home, mountPath: /var/lib/zooserve }
- { name: tmp, mountPath: /tmp }
- { name: shared-mem, mountPath: /dev/shm }
{{- end }}

{{- define "zooserve.zooVariable" -}}
- { name: ZOOSERVE_ZOO, value: {{ .Values.zoo.url | default "/zoo" | quote }} }
{{- end }}

{{- define "zooserve.zooCredentials" -}}
{{- with .Values.zoo.credentialsSecret -}}
envFrom:
  - secretRef: { name: {{ quote . }} }
{{- end }}
{{- end }}

{{- define "zooserve.zooVolume" -}}
{{- if not .Values.zoo.url -}}
- name: zoo
  persistentVolumeClaim:
    claimName: {{ .Values.zoo.volume.existingClaim | default (printf "%s-zoo" (include "zooserve.name" .)) | quote }}
{{- end }}
{{- end }}

{{/* Takes the root, and whether the container only reads. */}}
{{- define "zooserve.zooMount" -}}
{{- if not (first .).Values.zoo.url -}}
- { name: zoo, mountPath: /zoo, readOnly: {{ last . }} }
{{- end }}
{{- end }}

{{/* Prefers separate machines for a component's pods. Takes what zooserve.selector takes. */}}
{{- define "zooserve.spread" -}}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "zooserve.selector" . | nindent 8 }}
{{- end }}
