import yaml

from podtruth.providers.interface import ClusterRequest
from podtruth.providers.kind.provider import kind_config
from podtruth.providers.minikube.flags import start_flags


def test_gates_are_part_of_what_sets_real_nodes_apart():
    gates = {"B": False, "A": True}
    assert yaml.safe_load(kind_config(1, gates))["featureGates"] == gates
    assert "featureGates" not in kind_config(1, {})
    assert "--feature-gates=A=true,B=false" in start_flags(ClusterRequest(feature_gates=gates))
