apiVersion: v2
name: anlyond
description: Governs what AI agents do, on a Postgres that you provide.
version: 0.1.0
# The image has no sleep program, so the preStop hook is Kubernetes' own.
kubeVersion: ">=1.30.0-0"
