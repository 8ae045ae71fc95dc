# kind applies this file, and kubectl refuses an empty one.
apiVersion: v1
kind: ConfigMap
metadata:
  name: no-default-storage
  namespace: kube-system
