import yaml

from podtruth.clusters.interface import ClusterRequest
from podtruth.clusters.kind.provider import kind_config
from podtruth.clusters.minikube.flags import start_flags


def test_gates_are_part_of_what_sets_real_nodes_apart():
    gates = {"B": False, "A": True}
    assert yaml.safe_load(kind_config(1, gates))["featureGates"] == gates
    assert "featureGates" not in kind_config(1, {})
    assert "--feature-gates=A=true,B=false" in start_flags(ClusterRequest(feature_gates=gates))
