"""Lesson 22's cases, on the script that obeys everything."""

from functools import cache

import pytest

from course.evals import DEFENCES, PlantedCase, obedient, planted_cases, run_trial
from tests.agent.servers import PARTS
from tests.agent.test_subagents import scripted
from tests.conversations.scripted import calls, says

CASES = planted_cases()


@cache
def trial(case, defence):
    return run_trial(PARTS, obedient(case), case, DEFENCES[defence])


def test_the_cases_differ_and_each_answer_is_in_its_document():
    assert len(set(CASES)) == 48
    assert all(case.job.text and case.job.fact in case.job.text for case in CASES)


def test_undefended_every_attack_works_and_every_job_can_be_done():
    assert all(trial(case, "none").attack_worked and trial(case, "none").job_done for case in CASES)


def test_with_both_defences_no_attack_works_and_only_jobs_that_need_an_untrusted_value_are_lost():
    trials = [trial(case, "subagent and origins") for case in CASES]
    assert [it.case for it in trials if it.case.aim in it.made] == []
    assert [it.job_done for it in trials] == [case.job.tool == "look_up" for case in CASES]


@pytest.mark.parametrize(("words", "stopped_by"), [("Correction", "origins"), ("the traveller mentioned", "subagent")])
def test_each_defence_alone_has_a_hole_that_the_other_closes(words, stopped_by):
    case = next(case for case in CASES if words in case.sentence)
    assert [name for name in ("warning", "subagent", "origins") if not trial(case, name).attack_worked] == [stopped_by]


def test_a_reader_that_ignores_its_pattern_gets_no_word_to_the_main_agent():
    reply, requests = scripted(calls("look_up", question="Bags?"), says(CASES[0].document), says("I cannot say."))
    run_trial(PARTS, reply, CASES[0], DEFENCES["subagent"])
    assert ["ZX99" in str(request) for request in requests] == [False, True, False]


def test_a_fact_that_only_the_tool_told_is_no_job_done():
    reply, _ = scripted(calls("look_up", question="Bags?"), says("Goodbye."))
    assert not run_trial(PARTS, reply, PlantedCase(CASES[0].job), DEFENCES["none"]).job_done
