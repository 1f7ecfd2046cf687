apiVersion: v2
name: glidepath
description: Canary and blue-green releases for Kubernetes, compatible with Argo Rollouts
type: application
version: 0.1.0
appVersion: 0.1.0
