apiVersion: v1
kind: ResourceQuota
metadata:
  name: cap
spec:
  hard:
    pods: "2"
