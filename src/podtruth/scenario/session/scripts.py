"""The pytest plugin by which `podtruth run steps.sh` collects a shell script as a scenario."""

from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import pytest

from podtruth.errors import UsageError

if TYPE_CHECKING:
    from podtruth.scenario.verbs import Scenario

SUFFIXES = (".sh", ".bash")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    """Only a script that is named. One that merely lies in a folder of tests is never run."""
    if file_path.suffix in SUFFIXES and parent.session.isinitpath(file_path):
        return Script.from_parent(parent, path=file_path)
    return None


class Script(pytest.Module):
    def _getobj(self) -> ModuleType:
        from podtruth.scenario.kubectl.script import read_script

        try:
            read_script(self.path)
        except UsageError as error:
            raise self.CollectError(str(error)) from None

        # A report's steps often taint or drain a node.
        @pytest.mark.alone
        @pytest.mark.own_cluster(faults=False)
        def test_steps(scenario: "Scenario") -> None:
            scenario.script(self.path)

        module = ModuleType(self.path.stem)
        vars(module).update(__file__=str(self.path), test_steps=test_steps)
        return module
