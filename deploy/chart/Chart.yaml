apiVersion: v2
name: zooserve
description: Gateways, Ray and Redis that serve a zoo of TensorFlow SavedModels.
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0" # for gRPC probes
