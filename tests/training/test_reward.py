"""The policy and its trainer, on a network of a few thousand random weights."""

import numpy as np
import pytest
import torch

from course import load_model
from course.errors import CourseError
from course.training import Policy, train_by_example, train_by_reward
from grader.engine.catalog import References

ANSWERS = References()
REPLIES = ["up", "up high", "under", "down"]  # One begins another, and some share their first token.
WANTED = {"a b": "down", "a c d": "up"}
MESSAGES = list(WANTED)


def score(message, reply):
    return WANTED[message] == reply


@pytest.fixture
def policy(base, monkeypatch):
    monkeypatch.setenv("COURSE_PRECISION", "float32")
    return Policy(ANSWERS, "Choose.", REPLIES, base=str(base))


def chances(policy):
    return [row[WANTED[message]] for message, row in zip(MESSAGES, policy.probabilities(MESSAGES), strict=True)]


def token_by_token(model, message):
    """Each reply's probability under constrained decoding, with a pass for every token."""
    prompt = model.prompt_ids([{"role": "system", "content": "Choose."}, {"role": "user", "content": message}])
    paths = {reply: model.encode(f"{reply}<|im_end|>") for reply in REPLIES}
    probabilities = dict.fromkeys(REPLIES, 1.0)
    for reply, path in paths.items():
        for at, token in enumerate(path):
            allowed = list({other[at] for other in paths.values() if other[:at] == path[:at]})
            logits = model.logits(prompt + path[:at])
            probabilities[reply] *= np.exp(logits[token] - np.logaddexp.reduce(logits[allowed]))
    return probabilities


def test_one_pass_gives_what_the_saved_adapter_gives_token_by_token(policy, base, tmp_path):
    list(train_by_example(ANSWERS, policy, MESSAGES, WANTED.get, steps=2))
    policy.save(tmp_path / "saved")
    model, messages = load_model(str(base), adapter=tmp_path / "saved"), [*MESSAGES, "a c d", "a"]
    for message, row in zip(messages, policy.probabilities(messages), strict=True):
        assert row == pytest.approx(token_by_token(model, message), abs=2e-3)
    with pytest.raises(CourseError, match="already holds an adapter"):
        policy.save(tmp_path / "saved")


@pytest.mark.parametrize(("train", "teacher"), [(train_by_reward, score), (train_by_example, WANTED.get)])
def test_a_copy_learns_and_the_original_stays(policy, train, teacher):
    before, learner = chances(policy), policy.copy()
    settings = {"group_size": 256} if train is train_by_reward else {}
    steps = list(train(ANSWERS, learner, MESSAGES, teacher, steps=25, learning_rate=0.02, **settings))
    assert steps[0].reward < 0.6 < 0.9 < steps[-1].reward
    assert learner.choose(MESSAGES) == list(WANTED.values())
    assert chances(policy) == before


def test_a_seed_repeats_its_samples_and_another_does_not(policy):
    first, again, other = (
        list(train_by_reward(ANSWERS, policy.copy(), MESSAGES, score, steps=2, seed=seed)) for seed in (0, 0, 1)
    )
    assert first == again != other


@pytest.mark.parametrize("reward", [1, np.True_, torch.tensor(0.1)])
def test_equal_rewards_teach_nothing(policy, reward):
    before = chances(policy)
    list(train_by_reward(ANSWERS, policy, MESSAGES, lambda message, reply: reward, steps=2))
    assert chances(policy) == before


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"messages": []}, "no messages"),
        ({"messages": "a b"}, "list of strings"),
        ({"messages": ["word " * 200]}, "at most 160 tokens"),
        ({"score": lambda message, reply: None}, "is None. Return a finite number"),
        ({"score": lambda message, reply: float("nan")}, "finite number"),
        ({"group_size": 1}, "from 2 up"),
        ({"steps": 0}, "steps must be a whole number"),
    ],
)
def test_bad_input_is_named(policy, changes, says):
    with pytest.raises(CourseError, match=says):
        list(train_by_reward(ANSWERS, policy, **{"messages": MESSAGES, "score": score, "steps": 1} | changes))


@pytest.mark.parametrize("replies", [["up"], ["up", "up", "down"], "up"])
def test_a_policy_needs_different_replies(replies):
    with pytest.raises(CourseError, match="none of them twice"):
        Policy(ANSWERS, "Choose.", replies)


def test_an_example_must_be_one_of_the_replies(policy):
    with pytest.raises(CourseError, match="Give one of"):
        list(train_by_example(ANSWERS, policy, MESSAGES[:1], str.upper, steps=1))
