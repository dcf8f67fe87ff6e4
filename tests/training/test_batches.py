import random

import pytest

from course.errors import CourseError
from course.training.batches import LONGEST_EPISODE, pack


def scored_with_their_past(batch):
    """Each scored token, after the tokens that it sees."""
    in_sight, found = [], set()
    for token, position, scored in zip(*(column.tolist() for column in batch), strict=True):
        in_sight[position:] = [token]
        if scored:
            found.add(tuple(in_sight))
    return found


@pytest.mark.parametrize("seed", range(20))
def test_every_scored_token_is_packed_with_its_own_past_and_no_other(seed):
    rng, conversations = random.Random(seed), []
    for _ in range(30):
        trunk, episodes = [], []
        for _ in range(rng.randint(1, 4)):
            for _ in range(2):
                exchange = [rng.randint(1, 2) for _ in range(rng.randint(1, 9))] + rng.choices(
                    [8, 9], k=rng.randint(1, 4)
                )
                episodes.append((trunk + exchange, [token > 7 for token in trunk + exchange]))
            trunk = trunk + exchange
        conversations.append(episodes)
    batches = list(pack(conversations, 64))
    wanted = {tuple(ids[: at + 1]) for it in conversations for ids, mask in it for at in range(len(ids)) if mask[at]}
    assert set().union(*map(scored_with_their_past, batches)) == wanted
    for batch in batches:
        assert len(batch.ids) <= 64
        assert (batch.positions[1:] == batch.positions[:-1] + 1)[batch.mask[1:]].all()


@pytest.mark.parametrize(
    ("episode", "message"),
    [(([1] * (LONGEST_EPISODE + 1), [True] * (LONGEST_EPISODE + 1)), "Shorten"), (([1], [False]), "nothing in it")],
)
def test_an_episode_that_cannot_be_used_is_refused(episode, message):
    with pytest.raises(CourseError, match=message):
        list(pack([[episode]], 64))


def test_a_system_message_that_conversations_share_is_read_once():
    mask = [False, False, False, False, True]
    [batch] = pack([[([1, 2, 3, 4, 8], mask)], [([1, 2, 3, 5, 9], mask)]], 64)
    assert batch.ids[:8].tolist() == [1, 2, 3, 4, 8, 5, 9, 0]
    assert scored_with_their_past(batch) == {(1, 2, 3, 4, 8), (1, 2, 3, 5, 9)}
