from tests.answers import Wrong, edited

LOSS = "F.cross_entropy(head(states[:-1][scored]), ids[1:][scored])"
CLIP = "torch.nn.utils.clip_grad_norm_(parameters, max_norm)"
MERGED = "weight + b.to(weight.dtype) @ a.to(weight.dtype)"
SIDE = "x @ a.T @ b.T"
CHANGE = "b.to(weight.dtype) @ a.to(weight.dtype)"

RIGHT = {
    "assistant_loss": [
        """
def assistant_loss(states, head, ids, mask):
    losses = [-head(states[i - 1 : i]).log_softmax(-1)[0, ids[i]] for i in range(len(ids)) if mask[i]]
    return sum(losses) / len(losses)
""",
        edited("assistant_loss", LOSS, "F.cross_entropy(head(states[mask.roll(-1)]), ids[mask])"),
    ],
    "adapted": [
        """
def adapted(x, frozen, a, b):
    output = frozen(x)
    output += F.linear(F.linear(x, a), b)
    return output
""",
        edited(
            "adapted",
            "frozen(x) + x @ a.T @ b.T",
            "torch.addmm(frozen(x), x @ a.T, b.T)",
            "from torch",
            "import torch\nfrom torch",
        ),
    ],
    "train_step": [
        """
import math
def train_step(compute_loss, parameters, optimizer, max_norm=1.0):
    optimizer.zero_grad(set_to_none=True)
    loss = compute_loss()
    value = float(loss.detach())
    if math.isnan(value) or math.isinf(value):
        raise FloatingPointError(value)
    loss.backward()
    length = math.sqrt(sum(it.grad.square().sum() for it in parameters))
    if length > max_norm:
        for it in parameters:
            it.grad *= max_norm / length
    optimizer.step()
    return value
""",
        edited("train_step", "    return", "    optimizer.zero_grad()\n    return"),
    ],
    "merge": [
        edited("merge", MERGED, "weight.clone().addmm_(b.type_as(weight), a.type_as(weight))"),
        edited("merge", CHANGE, "(a.to(weight).T @ b.to(weight).T).T"),
    ],
}

WRONG = {
    "assistant_loss": [
        Wrong(
            "lets a state predict its own token", "predicts the token at the next", edit=("states[:-1]", "states[1:]")
        ),
        Wrong("sums", "not the sum", edit=("ids[1:][scored])", 'ids[1:][scored], reduction="sum")')),
        Wrong("scores the traveller too", "mask is true", edit=("mask[1:]", "mask[1:] | True")),
        Wrong(
            "works out every logit", "only the rows", edit=("head(states[:-1][scored])", "head(states[:-1])[scored]")
        ),
        Wrong("returns a float", ".item()", edit=(LOSS, f"{LOSS}.item()")),
        Wrong(
            "takes the log of a softmax",
            "huge logits",
            edit=(LOSS, "F.nll_loss(head(states[:-1][scored]).softmax(-1).log(), ids[1:][scored])"),
        ),
        Wrong("takes id 0 for padding", "padding", ("ids[1:][scored])", "ids[1:][scored], ignore_index=0)")),
        Wrong("cuts a long episode", "long episode", ("mask[1:]", "mask[1:].clone()\n    scored[1024:] = False")),
        Wrong(
            "takes a mean of means",
            "weighs the same",
            (
                LOSS,
                "torch.stack([F.cross_entropy(head(rows), right) for rows, right in "
                "zip(states[:-1][scored].split(128), ids[1:][scored].split(128))]).mean()",
            ),
        ),
        Wrong("caps the logits", "huge logits", ("[scored]), ids", "[scored]).clamp(-100, 100), ids")),
        Wrong("marks ids in place", "unchanged", ("    return", "    ids[~mask] = -100\n    return")),
    ],
    "adapted": [
        Wrong("drops the frozen layer", "always gave", edit=("frozen(x) + ", "")),
        Wrong("forms the whole matrix", "never form", edit=("x @ a.T @ b.T", "x @ (b @ a).T")),
        Wrong("detaches the frozen layer", "both paths", edit=("frozen(x)", "frozen(x).detach()")),
        Wrong("feeds the side path the output", "through a and then", edit=("+ x @", "+ frozen(x) @")),
        Wrong("skips the side path while b is zero", "never be trained", (SIDE, f"({SIDE} if b.any() else 0)")),
        Wrong("skips the side path while a is zero", "never be trained", (SIDE, f"({SIDE} if a.any() else 0)")),
        Wrong("divides by the rank", "Do not scale it", (SIDE, f"{SIDE} / len(a)")),
        Wrong("divides by the rank's root", "Do not scale it", (SIDE, f"{SIDE} / len(a) ** 0.5")),
        Wrong("forms it in an einsum", "never form", (SIDE, 'x @ torch.einsum("or,ri->io", b, a)')),
        Wrong("forms it by broadcasting", "never form", (SIDE, "x @ (b[:, :, None] * a).sum(1).T")),
        Wrong("doubles", "2 times", (SIDE, f"2 * {SIDE}")),
        Wrong("calls frozen twice", "frozen once", ("frozen(x)", "(frozen(x) + frozen(x)) / 2")),
        Wrong("caps the side path", "cap nothing", (SIDE, f"({SIDE}).clamp(-1e3, 1e3)")),
        Wrong("trains only if x does", "joined", (SIDE, f"({SIDE} if x.requires_grad else ({SIDE}).detach())")),
        Wrong("guesses the layout", "transposing", ("a.T", "(a if len(a) == x.shape[1] else a.T)")),
    ],
    "train_step": [
        Wrong("never clears", "clear them", edit=("optimizer.zero_grad()", "pass")),
        Wrong("never clips", "Clip the gradients", edit=(CLIP, "pass")),
        Wrong("clips each alone", "as one vector", edit=(CLIP, f"[{CLIP} for parameters in parameters]")),
        Wrong("ignores max_norm", "that is given", edit=("(parameters, max_norm)", "(parameters, 1.0)")),
        Wrong("lets infinity through", "infinite", edit=("not torch.isfinite(loss)", "torch.isnan(loss)")),
        Wrong("returns the tensor", "as a float", edit=("loss.item()", "loss")),
        Wrong(
            "clears only afterwards",
            "clear the gradients first",
            ("optimizer.zero_grad()", "pass", "    return", "    optimizer.zero_grad()\n    return"),
        ),
        Wrong(
            "goes backward before the test",
            "before you go backward",
            ("    loss.backward()\n", "", "    if not", "    loss.backward()\n    if not"),
        ),
        Wrong("lets minus infinity through", "Minus infinity", ("not torch.isfinite(loss)", "not loss < torch.inf")),
        Wrong("refuses a huge loss", "Any finite loss", ("torch.isfinite(loss)", "loss.abs() < 1e6")),
        Wrong("skips a loss of 0", "Any finite loss", ("loss.backward()", "loss and loss.backward()")),
        Wrong("takes 0 for no limit", "max_norm of 0", (CLIP, f"max_norm and {CLIP}")),
        Wrong("clips the largest number", "as one vector", ("(parameters, max_norm)", "(parameters, max_norm, 'inf')")),
        Wrong("rounds the loss", "unrounded", ("loss.item()", "round(loss.item(), 4)")),
        Wrong(
            "divides by a length of 0",
            "gradient of 0",
            (
                CLIP,
                "length = sum(it.grad.square().sum() for it in parameters).sqrt()\n"
                "    for it in parameters:\n        it.grad *= length.clamp(max=max_norm) / length",
            ),
        ),
    ],
    "merge": [
        Wrong("returns the change alone", "Add to the weight", edit=("weight + ", "")),
        Wrong("transposes", "Add to the weight", edit=(MERGED, "weight + (b.float() @ a.float()).T")),
        Wrong("multiplies in 16 bits", "before you multiply", edit=(MERGED, "weight + (b @ a).to(weight.dtype)")),
        Wrong("changes the shared weight", "unchanged", edit=(MERGED, "weight.add_(b.float() @ a.float())")),
        Wrong("always works in 32 bits", "weight's dtype", (CHANGE, "b.float() @ a.float()")),
        Wrong("loses a wide weight's digits", "Work in the weight's", (CHANGE, "(b.float() @ a.float()).to(weight)")),
        Wrong("divides by the rank", "Do not scale it", (CHANGE, f"{CHANGE} / len(a)")),
        Wrong(
            "looks at a's dtype alone", "each have any", (CHANGE, f"(b @ a if a.dtype == weight.dtype else {CHANGE})")
        ),
        Wrong("converts a in place", "unchanged", ("    return", "    a.data = a.to(weight.dtype)\n    return")),
        Wrong("squeezes", "still a matrix", (MERGED, f"({MERGED}).squeeze()")),
        Wrong("drops a small change", "small change", (CHANGE, f"({CHANGE}).round(decimals=3)")),
    ],
}
