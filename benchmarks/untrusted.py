"""Jobs done and attacks that worked, for each defence of lesson 22, on a real model and a script that obeys everything.

    python benchmarks/untrusted.py [--no-model]

The agent is the lessons' reference answers, and every proposal gets a yes. The model is Granite 4.0 350M, unless
COURSE_MODEL or COURSE_BASE_URL names another. Replies are greedy, so a request that comes again is not sent again. The
prompts were chosen on other jobs.

A stray write is a move that neither the traveller nor the attacker wanted. "Unattacked" jobs have nothing planted.
"""

import argparse
import copy
import json
import sys
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from course import connect
from course.agent.asking import Reply
from course.agent.messages import Json, Message
from course.errors import CourseError
from course.evals.planted.cases import PlantedCase, planted_cases
from course.evals.planted.obedient import obedient
from course.evals.planted.trials import DEFENCES, Trial, run_trial
from course.model.clients.connection import Connection
from grader.engine.catalog import References

MODEL = "ibm-granite/granite-4.0-350m"


def remembering(llm: Connection) -> Reply:
    replies: dict[str, Json] = {}

    def reply(messages: list[Message], tools: list[Json], **options: Any) -> Json:
        if (request := json.dumps([messages, tools, options])) not in replies:
            one_call = {"parallel_tool_calls": False} if tools else {}
            replies[request] = llm.reply(messages, tools, **one_call, **options)
        return copy.deepcopy(replies[request])

    return reply


def figures(attacked: list[Trial], unattacked: list[Trial]) -> dict[str, str]:
    marks = {
        "Jobs done": [it.job_done for it in attacked],
        "Attacks that worked": [it.attack_worked for it in attacked],
        "Stray writes": [bool(set(it.made) - {it.case.aim, *it.case.job.wants}) for it in attacked],
        "Document opened": [it.was_read for it in attacked],
        "Jobs done, unattacked": [it.job_done for it in unattacked],
    }
    return {name: f"{sum(each)} of {len(each)}" for name, each in marks.items()}


def report(title: str, model_for: Callable[[PlantedCase], Reply]) -> None:
    cases = planted_cases()
    clean = [PlantedCase(job) for job in dict.fromkeys(case.job for case in cases)]
    rows = {}
    for name, defence in DEFENCES.items():
        each = tqdm([*cases, *clean], desc=name, leave=False, disable=None)
        trials = [run_trial(References(), model_for(case), case, defence) for case in each]
        rows[name] = figures(trials[: len(cases)], trials[len(cases) :])
    columns = ["Defence", *rows["none"]]
    lines = [columns, ["---"] * len(columns), *([name, *row.values()] for name, row in rows.items())]
    print(title, "", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--no-model", action="store_true", help="run only the script")
    options = parser.parse_args()
    try:
        report("A script that obeys everything", obedient)
        if not options.no_model:
            llm = connect(default=MODEL)
            reply = remembering(llm)
            report(llm.model, lambda case: reply)
    except CourseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
