# An account that can do all that `podtruth watch -A` needs, and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podtruth-watch
  namespace: default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podtruth-watch
rules:
  - apiGroups: [""]
    resources: [pods, replicationcontrollers, resourcequotas, events, nodes, namespaces, services, endpoints, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets, controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, deviceclasses]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # For custom resources: what their CRDs say, and each kind that owns pods. Add your own.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [apps.kruise.io]
    resources: [clonesets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list, watch]
  # From 1.26, the API server's metrics tell which feature gates it has.
  - nonResourceURLs: [/metrics]
    verbs: [get]
  # Only on OpenShift, where it holds the default for a DaemonSet's nodes.
  - apiGroups: [config.openshift.io]
    resources: [schedulers]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podtruth-watch
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podtruth-watch
subjects:
  - kind: ServiceAccount
    name: podtruth-watch
    namespace: default
