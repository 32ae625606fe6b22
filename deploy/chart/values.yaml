# Built from deploy/Dockerfile. Every pod of a Ray cluster must run the same release.
image:
  repository: zooserve
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # as [{name: ...}]

# A Secret with api-key, admin-key, redis-password (safe in a URL) and auth_token (Ray's).
# With none, the chart generates them once.
existingSecret: ""

serviceAccount:
  annotations: {} # such as the cloud role that reaches the bucket

zoo:
  # As s3://BUCKET/PREFIX. With none, the zoo is on the volume.
  url: ""
  # A Secret of AWS_* variables, for the bucket.
  credentialsSecret: ""
  volume:
    existingClaim: ""
    storageClass: ""
    # ReadWriteOnce will do only if every pod is on one machine.
    accessMode: ReadWriteMany
    size: 10Gi

gateway:
  replicas: 2
  # Clients reconnect this often, and so find new gateways.
  maxConnectionAgeSeconds: 60
  # A pod that is told to stop takes calls this long, while the Services forget it.
  drainDelaySeconds: 5
  # Any other option of `zooserve serve`, such as ZOOSERVE_CACHE_MB: 512.
  env: {}
  service:
    type: ClusterIP
    annotations: {}
  resources:
    requests: { cpu: 1, memory: 2Gi }
    limits: { cpu: 2, memory: 4Gi }
  nodeSelector: {}
  tolerations: []

ray:
  # Needs the KubeRay operator. With false, each gateway is an edge server that runs the models.
  enabled: true
  head:
    resources:
      requests: { cpu: 500m, memory: 2Gi }
      limits: { cpu: 2, memory: 2Gi }
    nodeSelector: {}
    tolerations: []
  # Groups of pods that run replicas. Each offers Ray its limits of CPUs and GPUs.
  workers:
    cpu:
      replicas: 2
      resources:
        requests: { cpu: 2, memory: 4Gi }
        limits: { cpu: 2, memory: 4Gi }
      nodeSelector: {}
      tolerations: []
    gpu:
      replicas: 0
      image: "" # the same release, built with CUDA
      resources:
        requests: { cpu: 4, memory: 8Gi }
        limits: { cpu: 4, memory: 8Gi, nvidia.com/gpu: 1 }
      nodeSelector: {}
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }

redis:
  enabled: true
  image: redis:8.2-alpine
  maxMemory: 256mb
  resources:
    requests: { cpu: 100m, memory: 384Mi }
    limits: { cpu: 1, memory: 384Mi }

jobs:
  # Build the starter models that the zoo lacks, at each install and upgrade.
  starters: true
  # Each of these runs when asked, and on its schedule if it has one:
  #   kubectl create job NAME --from=cronjob/RELEASE-zooserve-train
  train:
    arguments: [mnist] # of `zooserve train`
    schedule: ""
  loadtest:
    arguments: [--seconds, "60"] # of `zooserve loadtest`
    schedule: ""
  # A claim with your data, which those two see at /data.
  dataClaim: ""
  resources:
    requests: { cpu: 1, memory: 4Gi }
    limits: { cpu: 4, memory: 8Gi }
  nodeSelector: {}
  tolerations: []

networkPolicy:
  enabled: true
  # Who may call the gateways, as a NetworkPolicy's `from`. The default is this namespace's pods.
  clients:
    - podSelector: {}
