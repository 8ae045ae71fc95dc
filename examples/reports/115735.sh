#!/bin/bash
# Issue 115735: raising maxSurge of a paused rollout scales the old ReplicaSet up.
cat <<END | kubectl apply -f -
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 10
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: nginx:1.14.2
          ports: [{containerPort: 80}]
END
kubectl rollout status deployment/web
kubectl patch deployment web --type=json \
  -p '[{"op": "replace", "path": "/spec/template/spec/containers/0/ports/0/containerPort", "value": 8080}]'
sleep 2
kubectl rollout pause deployment/web
kubectl patch deployment web -p '{"spec": {"strategy": {"rollingUpdate": {"maxSurge": "50%"}}}}'
