"""The command that runs one scenario again, as it ran."""

import re
from typing import get_args

from podtruth.check.result import scenario_of
from podtruth.history.records import ClusterInfo, FaultSort

# As one of the parameters in a scenario's id.
_FAULT = re.compile(rf"(?<=[\[-])({'|'.join(get_args(FaultSort))})[:@][\w:@+.]+(?=[\]-])")


def cluster_flags(cluster: ClusterInfo) -> list[str]:
    if cluster.provider == "existing":
        flags = ["--provider=existing", f"--context={cluster.context or 'YOUR_CONTEXT'}"]
    else:
        flags = [f"--kubernetes={re.split('[-+]', cluster.version)[0]}"]
        flags += [f"--provider={cluster.provider}"] * (cluster.provider != "embedded")
    flags += [f"--upgrade-to={cluster.upgrade_to}"] * bool(cluster.upgrade_to)
    flags += ["--binaries=YOUR_BUILD"] * bool(cluster.controller_version)
    gates = ",".join(f"{name}={str(on).lower()}" for name, on in cluster.feature_gates.items())
    return flags + [f"--feature-gates={gates}"] * bool(gates)


def selection(result_id: str) -> list[str]:
    """Results do not say which manifest or operator a run was given."""
    words = ["--manifest=YOUR_MANIFEST"] * result_id.startswith("suites/manifest/")
    words += ["--operator=YOUR_OPERATOR"] * result_id.startswith("suites/manifest/test_operator")
    if fault := _FAULT.search(result_id):
        words.append(f"--faults={fault[0]}")
    return [*words, scenario_of(result_id).lstrip("-")]
