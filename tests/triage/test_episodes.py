import json
from collections import Counter
from statistics import fmean
from typing import get_args

import pytest

from logwitness.errors import InputError
from logwitness.simulation.excerpts import excerpt_for, is_disguised
from logwitness.simulation.lines import LineClass
from logwitness.simulation.stories import remedy_words
from logwitness.triage.episode import Episode
from logwitness.triage.tasks import TASKS, Move

FULL = TASKS["full_triage"]


def truth(task, seed):
    return excerpt_for(task.lines, task.incidents, seed)


def classify(indices, label):
    return Move(action_type="classify_log", target_log_indices=list(indices), classification=label)


@pytest.mark.parametrize(
    ("name", "sources"), [("log_classification", 1), ("incident_detection", 3), ("full_triage", 5)]
)
def test_every_episode_is_as_its_task_says(name, sources):
    task = TASKS[name]
    excerpts = [truth(task, seed) for seed in range(200)]
    assert len(set(excerpts)) == 200 and excerpts[7] == truth(task, 7)
    for excerpt in excerpts:
        assert (len(excerpt.lines), len(excerpt.incidents)) == (task.lines, task.incidents)
        assert len({line.service for line in excerpt.lines}) == sources
        assert sum(one.story.exfiltration for one in excerpt.incidents) == (task is FULL)
        assert (
            not task.incidents or 3 * sum(is_disguised(line.level, line.truth) for line in excerpt.lines) >= task.lines
        )


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_the_truth_earns_everything_within_the_steps(task):
    for seed in range(30):
        episode, excerpt = Episode(task, seed), truth(task, seed)
        for label in get_args(LineClass):
            own = [index for index, line in enumerate(excerpt.lines) if line.truth == label]
            for start in range(0, len(own), 3):
                assert 0 < episode.play(classify(own[start : start + 3], label)) <= 1
        remedies = [" and ".join(one.story.keywords[:2]) for one in excerpt.incidents]
        for one, remedy in zip(excerpt.incidents, remedies, strict=True):
            lines = sorted(one.lines)
            episode.play(
                Move(action_type="detect_incident", incident_type=one.story.incident_type, correlated_indices=lines)
            )
            episode.play(Move(action_type="assign_severity", severity=one.story.severity, target_log_indices=lines))
            episode.play(Move(action_type="correlate_logs", correlated_indices=lines))
            episode.play(Move(action_type="recommend_action", recommendation=remedy))
        report = (
            f"Summary: 3 incidents.\nIncidents: as found.\nRoot cause: as found.\nRemediation: {'; '.join(remedies)}"
        )
        episode.play(Move(action_type="submit_report", report=report))
        assert episode.done and episode.score == pytest.approx(1, abs=0.001)


def spams(task):
    every, words = range(task.lines), " ".join(sorted(remedy_words()))
    labels = get_args(LineClass)
    for label in labels:
        yield [classify([index % task.lines], label) for index in range(task.steps)]
    yield [classify([step // 5], labels[step % 5]) for step in range(task.steps)]
    yield [classify(every, labels[step % 5]) for step in range(task.steps)]
    stuffed = [Move(action_type="recommend_action", recommendation=f"{words} {n}") for n in range(4)]
    stuffed += [Move(action_type="correlate_logs", correlated_indices=[*every])] * 3
    yield [
        *stuffed,
        Move(action_type="submit_report", report=f"Summary: 2 incidents, 3 incidents\nIncidents:\n{words}"),
    ]


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_spam_does_not_pay(task):
    for moves in spams(task):
        episodes = [Episode(task, seed) for seed in range(60)]
        for episode in episodes:
            for move in moves:
                episode.play(move)
        assert fmean(episode.score for episode in episodes) < 0.25, moves[0]


def test_a_repeat_earns_nothing_and_a_near_severity_a_little():
    episode, incident = Episode(FULL, 0), next(one for one in truth(FULL, 0).incidents if one.story.exfiltration)
    lines = sorted(incident.lines)
    moves = {
        0.3: classify(lines[:1], "security"),
        0.2: Move(action_type="correlate_logs", correlated_indices=lines),
        0.05: Move(action_type="assign_severity", severity="p2", target_log_indices=lines),
        0.15: Move(action_type="recommend_action", recommendation="Block the address and parameterise the query."),
    }
    for reward, move in moves.items():
        assert [episode.play(move), episode.play(move)] == [reward, 0]


def test_an_observation_has_no_truth_and_a_refused_move_changes_nothing():
    episode = Episode(FULL, 3)
    before = episode.sight()
    assert Counter(key for entry in before.log_entries for key in entry.metadata) == {"host": 34}
    assert not [one for one in truth(FULL, 3).incidents if one.story.name in before.model_dump_json()]
    with pytest.raises(InputError, match="no log entry 34"):
        episode.play(classify([0, 34], "normal"))
    assert episode.sight() == before


def test_logwitness_beats_guessing(cli):
    ours, guessed = (
        json.loads(cli("triage", "run", "--agent", name, "--episodes", 6, "--format", "json")[1])
        for name in ("logwitness", "random")
    )
    assert min(ours["scores"].values()) > 0.75 and max(guessed["scores"].values()) < 0.25 and not ours["failures"]
