apiVersion: v1
kind: ServiceAccount
metadata:
  name: db
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-settings
  namespace: shop
data:
  max_connections: "200"
---
apiVersion: v1
kind: Service
metadata:
  name: db
  namespace: shop
spec:
  clusterIP: None
  selector:
    app: db
  ports:
    - port: 5432
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: shop
spec:
  serviceName: db
  replicas: 3
  selector:
    matchLabels:
      app: db
  template:
    metadata:
      labels:
        app: db
    spec:
      serviceAccountName: db
      priorityClassName: databases
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector:
                matchLabels:
                  app: db
      initContainers:
        - name: prepare
          image: busybox:1.37
          command: [chmod, "700", /data]
          volumeMounts:
            - {name: data, mountPath: /data}
        - name: exporter
          image: prometheuscommunity/postgres-exporter:v0.17.1
          restartPolicy: Always
      containers:
        - name: postgres
          image: postgres:17
          envFrom:
            - configMapRef:
                name: db-settings
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        storageClassName: fast
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: db
  namespace: shop
spec:
  podSelector:
    matchLabels:
      app: db
