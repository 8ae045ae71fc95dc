"""`--bug`: choosing a release that has the bug, where the user names none."""

import argparse
from typing import NamedTuple

from podtruth.check.known.entry import Bug
from podtruth.check.known.search import bugs_named, releases_of
from podtruth.commands.inventory import Variant, inventory
from podtruth.errors import UsageError
from podtruth.features import enabled
from podtruth.options import merged_gates
from podtruth.versions import TESTED, Version


class Choice(NamedTuple):
    version: Version
    gates: dict[str, bool]  # that differ from its defaults
    bugs: int  # how many of those asked for it has


def asked_for(options: argparse.Namespace) -> list[Bug]:
    return list(dict.fromkeys(bug for text in options.bug or () for bug in bugs_named(text)))


def aim(options: argparse.Namespace) -> list[str]:
    """Fill in the release, gates and upgrade that the bugs need, and return what to say of it."""
    if not (bugs := asked_for(options)):
        return []
    said = [f"{bug.id}: {bug.title} ({bug.link}; {releases_of(bug)})" for bug in bugs]
    variants = {} if options.paths or options.manifest else _variants(bugs)
    if not (options.paths or options.manifest or variants):
        raise UsageError(
            f"No scenario reproduces {bugs[0].id}, which takes luck or a busy cluster. "
            "`podtruth explore` and `podtruth watch` recognise it when it shows."
        )
    said += [
        f"No scenario reproduces {bug.id}." for bug in bugs if variants and bug not in variants
    ]
    ours = options.provider != "existing" and not (options.binaries or options.node_image)
    upgrading = any(one.upgrades and bug.id in one.bugs for one in inventory() for bug in variants)
    variants = variants or {bug: [Variant(())] for bug in bugs}
    if ours and upgrading and not options.upgrade_to:
        said += _choose_upgrade(options, _best(variants, _releases(bugs)).version)
    elif ours and options.command != "bisect" and not (options.kubernetes or options.upgrade_to):
        said += _choose(options, variants)
    elif options.command == "run" and (named := options.upgrade_to or options.kubernetes):
        version = Version.parse(named) if named.count(".") == 2 else None
        if version and not any(bug.affects(version) for bug in bugs):
            said.append(f"Kubernetes {version} is not known to have it, so it should not show.")
        elif version and ours:
            said += _set_gates(options, _best(variants, [version]).gates)
    if options.repeat == 1 and options.command != "bisect" and any(bug.race for bug in bugs):
        said.append("It is a race, so one run may miss it. --repeat 20 gives it more chances.")
    return said


def _choose(options: argparse.Namespace, variants: dict[Bug, list[Variant]]) -> list[str]:
    best = _best(variants, _releases(list(variants)))
    options.kubernetes = str(best.version)
    text = f"No version was given, so this uses Kubernetes {best.version}, which has the bug"
    fixed = (v for v in TESTED if v > best.version and not any(b.affects(v) for b in variants))
    if options.command == "matrix" and not best.gates and (other := next(fixed, None)):
        options.kubernetes += f",{other}"
        text += f", and {other}, which has its fix"
    return [f"{text}.", *_set_gates(options, best.gates)]


def _choose_upgrade(options: argparse.Namespace, target: Version) -> list[str]:
    options.upgrade_to = str(target)
    options.kubernetes = options.kubernetes or str(max(v for v in TESTED if v[:2] < target[:2]))
    options.arguments.append(f"--upgrade-to={target}")
    return [f"It takes an upgrade, so this goes from {options.kubernetes} to {target}."]


def _set_gates(options: argparse.Namespace, gates: dict[str, bool]) -> list[str]:
    given = merged_gates(options.feature_gates)
    if not (needed := {gate: on for gate, on in gates.items() if gate not in given}):
        return []
    options.feature_gates = [needed, given]
    text = ",".join(f"{gate}={str(on).lower()}" for gate, on in needed.items())
    return [f"It needs --feature-gates {text}, which this sets."]


def _variants(bugs: list[Bug]) -> dict[Bug, list[Variant]]:
    every = [variant for listed in inventory() for variant in listed.variants]
    found = {bug: [v for v in every if bug.id in v.given("reproduces")] for bug in bugs}
    return {bug: variants for bug, variants in found.items() if variants}


def _releases(bugs: list[Bug]) -> list[Version]:
    """Those of the matrix, unless none of them has any of the bugs."""
    if any(bug.affects(version) for bug in bugs for version in TESTED):
        return list(TESTED)
    first = [Version.parse(release) for bug in bugs for release in bug.introduced]
    fixes = [min(map(Version.parse, bug.fixed)) for bug in bugs if bug.fixed]
    return first or [Version(1, fix.minor - 1) for fix in fixes]


def _best(variants: dict[Bug, list[Variant]], releases: list[Version]) -> Choice:
    """The most bugs, then the fewest gates, then the newest."""

    def on(version: Version) -> Choice:
        gates, count = dict[str, bool](), 0
        for bug, scenarios in variants.items():
            needs = [
                dict.fromkeys(variant.given("needs_feature"), True) | bug.gates
                for variant in scenarios
                if bug.affects(version) and variant.runs_on(version)
            ]
            changes = [{g: v for g, v in n.items() if enabled(g, version, {}) != v} for n in needs]
            gates.update(*sorted(changes, key=len)[:1])
            count += bool(changes)
        return Choice(version, gates, count)

    return max(map(on, releases), key=lambda c: (c.bugs, -len(c.gates), c.version))
