"""The running notebook: what has been run in it, how to show things in it, and whether a class was given it."""

import os
import time
import uuid
from typing import Any

from course.errors import CourseError

_in_class = False
# A saved notebook runs its outputs' scripts again when it is opened, which must not move the page.
# Cells above the card grow as they come into sight, so it is held there until the page is still or the learner acts.
_SCROLL = """if (Math.abs(Date.now() - %d) < 60000) {
  const listening = new AbortController();
  const page = () => element.closest(".jp-WindowedPanel-outer, .jp-Notebook");
  const letGo = () => { clearInterval(timer); listening.abort(); };
  let looksLeft = 15;
  const timer = setInterval(() => {
    if (page()?.clientHeight === 0) return;  // Another tab is in front.
    const card = [...element.closest(".jp-Cell")?.querySelectorAll(".check-card") ?? []].pop();
    if (looksLeft-- === 0) return letGo();
    if (!card || !page()) return;
    const own = card.getBoundingClientRect(), frame = page().getBoundingClientRect();
    if (own.top >= frame.top - 1 && own.top + Math.min(own.height, frame.height / 2) <= frame.bottom) return;
    card.scrollIntoView({block: own.height > frame.height ? "start" : "center"});
    looksLeft = 15;
  }, 200);
  for (const kind of ["wheel", "keydown", "pointerdown"]) {
    const options = {capture: true, passive: true, signal: listening.signal};
    document.addEventListener(kind, () => page()?.clientHeight === 0 || letGo(), options);
  }
  document.dispatchEvent(new Event("check-card"));  // Of two cards, the later one is shown.
  document.addEventListener("check-card", letGo, {signal: listening.signal});
}"""


def class_mode() -> None:
    """Marks this notebook as one that an instructor released: no reference is shown, or stands in for the core."""
    global _in_class
    _in_class = True


def in_class() -> bool:
    return _in_class


def shell() -> Any:
    from IPython.core.getipython import get_ipython

    return get_ipython()


def history() -> list[str]:
    if shell() is None:
        raise CourseError("This works inside a notebook. From a terminal, run: grader check NOTEBOOK")
    return list(shell().history_manager.input_hist_raw)


def cell_number() -> int:
    return int(shell().execution_count) if shell() else 0


def show(plain: str, **rich: str) -> None:
    """`rich` holds `html` or `markdown`, and the front end picks the best form that it can draw."""
    from IPython.display import display

    if shell():
        display({"text/plain": plain} | {f"text/{kind}": text for kind, text in rich.items()}, raw=True)
    else:
        print(plain)


_notice = {"id": ""}


def show_notice(text: str, *, replacing: bool) -> None:
    """One line a cell, which can be rewritten where it stands as the cell runs."""
    from IPython.display import display

    if shell():
        # Cells' numbers start again after a reset, and an id that came again would rewrite an older cell's notice too.
        if not replacing:
            _notice["id"] = uuid.uuid4().hex
        display({"text/plain": text}, raw=True, display_id=_notice["id"], update=replacing)
    else:
        print(text)


def bring_into_view() -> None:
    """Scrolls to the running cell if it is out of sight, as it is when Run All stops there."""
    from IPython.display import display

    if shell() and "NBGRADER_EXECUTION" not in os.environ:
        display({"application/javascript": _SCROLL % (time.time() * 1000), "text/plain": ""}, raw=True)
