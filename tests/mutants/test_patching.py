"""The bytes that a mutant changes."""

import json

import pytest

from scripts.mutants.mutation.edits import as_if_equal, build, patch, patches
from scripts.mutants.mutation.program import release, release_path
from scripts.mutants.mutation.sets import FOLDER, every_mutant, pick
from scripts.mutants.mutation.x86 import Instruction, length

needs_release = pytest.mark.skipif(not release_path().exists(), reason="1.34.3 is not cached")


def changed(code, change):
    at, new = change(Instruction(0, bytes.fromhex(code), "a.go", 1))
    old = bytes.fromhex(code)
    return (old[:at] + new + old[at + len(new) :]).hex()


@pytest.mark.parametrize(
    ("code", "verb", "result"),
    [
        ("e801020304", "drop", "9090909090"),
        ("41ffd4", "drop", "909090"),
        ("e801020304", "yes", "b001909090"),
        ("ffd1", "no", "31c0"),
        ("7410", "always", "eb10"),
        ("0f8401020304", "always", "90e901020304"),
        ("0f8401020304", "never", "909090909090"),
        ("7410", "invert", "7510"),
        ("0f8501020304", "invert", "0f8401020304"),
        ("0f8e01020304", "0f8e>0f8c", "0f8c01020304"),
    ],
)
def test_a_verb_keeps_the_length_and_the_target(code, verb, result):
    assert changed(code, lambda instruction: patch(instruction, verb)) == result


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("7410", "eb10"),  # je
        ("7510", "9090"),  # jne
        ("7d10", "eb10"),  # jge
        ("0f8f01020304", "909090909090"),  # jg
        ("410f94c2", "41b20190"),  # sete r10b
        ("0f95c1", "b10090"),  # setne cl
    ],
)
def test_a_comparison_is_forced_to_find_no_difference(code, result):
    assert changed(code, as_if_equal) == result


@pytest.mark.parametrize("code", ["c3", "488b8c2478020000", "48b80102030405060708", "660f1f440000"])
def test_the_length_of_an_instruction(code):
    assert length(bytes.fromhex(code) + bytes(9), 0) == len(code) // 2


@pytest.fixture(scope="module")
def mutants():
    return every_mutant(release())


@needs_release
@pytest.mark.parametrize(
    ("generated", "written"),
    [
        ("rs-addPod-446", "rs-orphan-added"),  # a helper
        ("rs-syncReplicaSet-782", "rs-available-timer"),  # a queue's method
        ("deploy-deletePod-395", "deploy-recreate-wake"),  # a field that holds a function
        ("gc-processGraphChanges-853", "gc-foreground-wake"),  # in the second of two structs
        ("ds-write-numberMisscheduled", "ds-status-misscheduled"),
        ("sts-write-availableReplicas", "sts-status-available"),  # inlined
        ("job-write-terminating", "job-status-terminating"),  # inlined, and no branch
        ("slices-write-serving", "svc-serving-compare"),
    ],
)
def test_the_generator_finds_what_was_written_out(mutants, generated, written):
    assert mutants[generated].patches == mutants[written].patches


@needs_release
def test_a_call_of_another_interface_is_no_mutant(mutants):
    assert not [name for name in mutants if name.startswith("ds-snapshot")]


@needs_release
def test_an_inlined_call_goes_by_its_callers_line(mutants):
    lines = [name.rpartition("-")[2] for name in mutants if name.startswith("job-updatePod-")]
    assert lines == ["390", "406", "413", "420"]


@needs_release
def test_every_mutant_changes_something(mutants):
    data = release().data
    for mutant in mutants.values():
        assert mutant.patches, mutant.name
        assert all(data[at : at + len(code)] != code for at, code in mutant.patches), mutant.name


@needs_release
def test_a_build_differs_only_in_its_patches_and_never_writes_through_a_link(mutants, tmp_path):
    (linked := tmp_path / "release").write_text("kept")
    (tmp_path / "kube-controller-manager").symlink_to(linked)
    chosen = pick(mutants, ["quota-worker-277", "pdb-rounds-down"], [])
    built = bytearray(build(release(), chosen, tmp_path).read_bytes())
    for at, code in (one for mutant in chosen for one in mutant.patches):
        assert built[at : at + len(code)] == code
        built[at : at + len(code)] = release().data[at : at + len(code)]
    is_release = built == release().data
    assert is_release and linked.read_text() == "kept"


@needs_release
@pytest.mark.parametrize("edit", ["drop 1", "yes 51", "yes 51#9", "smash 51#1", "drop"])
def test_an_edit_must_name_one_instruction(edit):
    with pytest.raises(LookupError):
        list(patches(release(), "replicaset.updateReplicaSetStatus", edit))


@needs_release
def test_each_hint_is_of_a_mutant(mutants):
    assert json.loads((FOLDER / "hints.json").read_text()).keys() <= mutants.keys()
