"""Makes plain `pytest suites/` run scenarios side by side, as `podtruth run` does."""

from pathlib import Path

import pytest

pytest_plugins = ["pytester"]

SUITES = Path(__file__).resolve().parent / "suites"


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    targets = [Path(argument.partition("::")[0]).resolve() for argument in config.args]
    option = config.option
    if (
        all(target.is_relative_to(SUITES) for target in targets)
        and not any("::" in argument for argument in config.args)
        and getattr(option, "numprocesses", 0) is None
        and not (option.usepdb or option.collectonly or hasattr(config, "workerinput"))
    ):
        from podtruth.scenario.session.settings import WORKERS

        option.numprocesses = 0 if option.podtruth_namespace else WORKERS[option.podtruth_provider]
        option.maxschedchunk = 1
    return (yield)
