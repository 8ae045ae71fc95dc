apiVersion: v1
kind: Service
metadata:
  name: store
spec:
  clusterIP: None
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zone-a
spec:
  serviceName: store
  replicas: 3
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {zone: a}
  template:
    metadata:
      labels: {zone: a}
    spec:
      containers:
        - {name: store, image: "registry.k8s.io/pause:3.10"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zone-b
spec:
  serviceName: store
  replicas: 3
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {zone: b}
  template:
    metadata:
      labels: {zone: b}
    spec:
      containers:
        - {name: store, image: "registry.k8s.io/pause:3.10"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zone-c
spec:
  serviceName: store
  replicas: 3
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {zone: c}
  template:
    metadata:
      labels: {zone: c}
    spec:
      containers:
        - {name: store, image: "registry.k8s.io/pause:3.10"}
