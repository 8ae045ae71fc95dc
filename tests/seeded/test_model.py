"""Properties of judging, on a model of a correct ReplicaSet controller."""

import io

from hypothesis import given, settings
from hypothesis import strategies as st

from podtruth.check.verdict import judge
from podtruth.history.file import encode_history, parse_history
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import EPOCH, Story, counted

quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)

STEPS = st.lists(
    st.tuples(
        st.floats(0.01, 5),
        st.sampled_from(["create", "ready", "unready", "fail", "terminate", "remove"]),
        st.integers(0, 7),
    ),
    min_size=1,
    max_size=25,
)


def act(story, verb, name, pods):
    if verb == "create" and name not in story.objects:
        story.spec("rs", replicas=story.objects["rs"].replicas + 1)
        story.pod(name, "rs")
        pods.add(name)
    elif verb == "create" or name not in pods:
        return
    elif verb == "remove":
        story.remove(name)
        pods.remove(name)
    elif verb == "terminate":
        story.terminate(name)
    elif verb == "fail":
        story.change(name, phase="Failed", ready=False)
    elif not story.objects[name].terminal and story.objects[name].ready != (verb == "ready"):
        getattr(story, verb)(name)


def modelled(steps, lags, min_ready):
    """The controller looks at every change and every deadline, and writes what it saw later.

    The set is scaled as its pods come and go, so that it owes no step.
    """
    story, pods = Story(), set()
    story.workload(ReplicaSet, "rs", min_ready=min_ready)
    agenda, t = [], 2.0
    for pause, verb, index in steps:
        t += pause
        agenda += [(t, "act", (verb, f"p{index}")), (t + 0.004, "look", None)]
        agenda.append((int(t + 0.002) + min_ready + 0.02, "look", None))
    written, looks = 0.0, 0
    while agenda:
        agenda.sort(key=lambda entry: entry[0])
        t, what, detail = agenda.pop(0)
        story.at(max(t, story.t))
        if what == "act":
            act(story, *detail, pods)
            wanted = sum(story.objects[name].active for name in pods)
            if wanted != story.objects["rs"].replicas:
                story.spec("rs", replicas=wanted)
        elif what == "write":
            story.status("rs", **detail)
        else:
            active = [story.objects[name] for name in pods if story.objects[name].active]
            ready = [pod for pod in active if pod.ready]
            old = [pod for pod in ready if pod.ready_since + min_ready <= EPOCH + story.t]
            written = max(written + 1e-4, story.t + lags[looks % len(lags)])
            looks += 1
            status = counted(len(active), len(ready), len(old))
            status["observedGeneration"] = story.objects["rs"].generation
            agenda.append((written, "write", status))
    return story.history(story.t + 10)


def histories(lowest, highest):
    lags = st.lists(st.floats(lowest, highest), min_size=1, max_size=5)
    return st.builds(modelled, STEPS, lags, st.sampled_from([0, 2, 7]))


@quick
@given(histories(0, 2.8))
def test_a_correct_controller_with_any_lag_inside_the_budget_is_never_accused(history):
    result = judge(history)
    assert (result.verdict, result.findings) == ("pass", ())


@quick
@given(histories(0, 9), st.randoms(use_true_random=False))
def test_the_order_of_arrival_does_not_change_the_result(history, random):
    shuffled = random.sample(history.records, len(history.records))
    assert judge(history._replace(records=shuffled)) == judge(history)


@quick
@given(histories(0, 9))
def test_a_history_survives_its_round_trip(history):
    assert parse_history(io.BytesIO(encode_history(history)), "history") == history


def test_the_model_is_accused_once_its_lag_is_past_the_budget():
    assert judge(modelled([(1, "create", 0)], [3.2], 0)).verdict == "fail"
