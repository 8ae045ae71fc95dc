import os

# No test, and no podtruth that a test starts, may ask the real release hosts.
os.environ["PODTRUTH_KUBERNETES_MIRROR"] = "http://127.0.0.1:1"
os.environ["PODTRUTH_ETCD_MIRROR"] = "http://127.0.0.1:1"
