from tests.answers import Wrong, edited

DONE = "float(directions == wish)"
EQUAL = "min(rewards) == max(rewards)"
MEAN = "-(advantages * of_replies).mean()"
SUM = "(of_tokens * mask).sum(-1)"
BEST = "max(means.items(), key=lambda pair: pair[1])"

RIGHT = {
    "end_state_reward": [
        """
def end_state_reward(wish, before, after):
    for dial, level in after.items():
        if (level > before[dial]) - (level < before[dial]) != wish.get(dial, 0):
            return 0
    return 1
"""
    ],
    "group_advantages": [
        """
import numpy as np
def group_advantages(rewards):
    values = np.array(rewards)
    return [0.0] * len(values) if len(set(rewards)) == 1 else list((values - values.mean()) / values.std())
""",
        edited("group_advantages", EQUAL, "False", "/ deviation", "/ (deviation + 1e-8)"),
    ],
    "policy_loss": [
        """
import torch.nn.functional as F
def policy_loss(logits, tokens, mask, advantages):
    losses = [F.cross_entropy(l[m], t[m], reduction="sum") * a for l, t, m, a in zip(logits, tokens, mask, advantages)]
    return sum(losses) / len(losses)
""",
        edited("policy_loss", "logits.log_softmax(-1)", "(logits - logits.logsumexp(-1, keepdim=True))"),
    ],
    "best_blind_reply": [
        """
def best_blind_reply(messages, replies, score):
    totals = [sum(score(message, reply) for message in messages) for reply in replies]
    return replies[totals.index(max(totals))], max(totals) / len(messages)
"""
    ],
}

WRONG = {
    "end_state_reward": [
        Wrong("pays for doing no harm", "Doing nothing", edit=(DONE, "float(directions.items() <= wish.items())")),
        Wrong("ignores other dials", "Every other dial", edit=(DONE, "float(directions.items() >= wish.items())")),
        Wrong("ignores the direction", "wrong way", edit=(DONE, "float(directions.keys() == wish.keys())")),
        Wrong("wants a move of one", "any amount", edit=("1 if move > 0 else -1", "move")),
        Wrong("never pays for an empty wish", "empty wish", edit=(DONE, "float(bool(wish) and directions == wish)")),
        Wrong("returns a bool", "the number 1.0", edit=(DONE, "directions == wish")),
    ],
    "group_advantages": [
        Wrong("does not divide", "divide by the standard", edit=(" / deviation", "")),
        Wrong("keeps the mean", "Take away the mean", edit=("(reward - mean)", "reward")),
        Wrong("uses the sample's deviation", "not by one less", edit=("pstdev", "stdev")),
        Wrong("sorts them", "order", edit=("in rewards]", "in sorted(rewards, reverse=True)]")),
        Wrong("leaves equal rewards as they are", "every advantage is 0.0", edit=("[0.0] * len(rewards)", "rewards")),
        Wrong("adds much to the deviation", "Small rewards", edit=("/ deviation", "/ (deviation + 1e-4)")),
        Wrong(
            "trusts a rounded deviation",
            "mean is rounded",
            code="""
import numpy as np
def group_advantages(rewards):
    values = np.array(rewards)
    return list((values - values.mean()) / values.std()) if values.std() else [0.0] * len(values)
""",
        ),
    ],
    "policy_loss": [
        Wrong("has no minus", "wrong way round", edit=(MEAN, MEAN[1:])),
        Wrong("drops bad samples", "with its sign", edit=("(advantages *", "(advantages.clamp(min=0) *")),
        Wrong("takes the tokens' mean", "not their mean", edit=(SUM, f"{SUM} / mask.sum(-1)")),
        Wrong("sums the samples", "mean over the samples", edit=(".mean()", ".sum()")),
        Wrong("ignores the mask", "only filling", edit=(SUM, "of_tokens.sum(-1)")),
        Wrong("takes the log of a softmax", "gradient is not", edit=("log_softmax(-1)", "softmax(-1).log()")),
        Wrong("returns a float", "no .item()", edit=(MEAN, f"{MEAN}.item()")),
    ],
    "best_blind_reply": [
        Wrong("returns only the reply", "as a pair", edit=(BEST, "max(means, key=means.get)")),
        Wrong("gives the total", "the mean over", edit=("statistics.fmean", "sum")),
        Wrong("lets the last win", "first wins", edit=("means.items()", "reversed(means.items())")),
        Wrong("starts from zero", "negative", edit=("means.items()", "[*means.items(), ('', 0.0)]")),
        Wrong("scores twice", "only once", edit=("score(message, it)", "max(score(message, it), score(message, it))")),
    ],
}
