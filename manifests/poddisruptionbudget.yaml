apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: guard
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: api
