"""Each feature tells apart two lines, or two incidents, that differ in what it measures."""

from dataclasses import replace

import pytest
from scenes import compared, lay_out, saying

from logwitness.analysis.rank.model import load_ranker
from logwitness.analysis.rank.outlook import AMISS, BLAME, Contest
from logwitness.analysis.rank.relations import RELATIONS
from logwitness.analysis.rank.scene import Scene, Trouble
from logwitness.analysis.rank.traits import TRAITS, known_fault
from logwitness.analysis.roles.reading import Roles
from logwitness.sources.catalogue import Catalogue

OUTLOOK = list(dict.fromkeys([*AMISS.measures, *BLAME.measures]))
OUTAGE = {
    "postgresql.log": """
*/60 ok {t} UTC [88] LOG:  checkpoint starting: time
10:19:00 ok {t} UTC [90] LOG:  quota of volume data_7 lowered for shop
10:20:00-10:25:00/20 cause {t} UTC [412] PANIC:  could not write to volume data_7: No space left on device job_id=a1b2c3
""",
    "shop.log": """
*~10 ok {t} INFO order {100-999} placed in {10-19} ms
*/120 noise {t} ERROR newsletter bounced
=10:01:00 ok {t} INFO pool size=40
10:02:00-10:28:00/60 noise {t} WARNING geoip lookup is unreliable
10:03:00 decoy {t} ERROR sitemap cannot be drawn
| Traceback (most recent call last):
|   File "/srv/sitemap.py", line 3, in draw
| TypeError: no width
10:03:01 recovery {t} INFO sitemap drawn again
10:05:00 change {t} INFO reloaded templates
10:06:00 decoy {t} WARNING mirror of host alpha is behind
10:07:00 decoy {t} WARNING mirror of host beta is behind
10:20:01-10:25:00/5 symptom {t} ERROR checkout failed on volume data_7: psycopg2 lost db:5432 job_id=a1b2c3
10:21:00 symptom {t} ERROR basket cache at 10.0.0.9:6379: Connection refused
10:22:00-*~2 symptom {t} ERROR newsletter bounced
10:26:00 ok {t} INFO pool size=2
""",
    "nginx/access.log": """
*~10 ok {t} INFO "GET /cart HTTP/1.1" 200 512
10:20:30-10:25:00/10 symptom {t} INFO "GET /cart HTTP/1.1" 502 512
""",
    "cron.log": "*-10:10:00/20 ok {t} INFO tick",
}
BUILD = {
    "build.log": """
- ok Worker information
- ok $ ./setup
- decoy error: optional tool is absent
- ok The command "./setup" exited with 0.
- ok $ make
- ok compiling the parser
- cause main.c:3:1: error: unknown type name
- cause main.c:4:1: error: expected a semicolon
- ok leaving the folder
- symptom The command "make" exited with 2.
"""
}
ROLES = {
    "cause": ("No space", "TypeError", "error: unknown", "error: expected"),
    "trigger": ("quota",),
    "symptom": ("checkout", " 502", "basket", "exited with 2"),
    "recovery": ("drawn again",),
    "change": ("reloaded",),
    "aside": ("newsletter", "geoip", "mirror", "optional"),
}


def trouble_in(folder, files, healthy, question):
    case, comparison = compared(lay_out(folder, files, healthy), question)

    def role(one):
        return next((name for name, texts in ROLES.items() if any(t in one.headline for t in texts)), "ordinary")

    roles = {
        one: Roles(*(0.88 if name == role(one) else 0.02 for name in Roles._fields)) for one in comparison.candidates
    }
    part = {one: roles[one].trouble > 0.5 and "TypeError" not in one.headline for one in roles}
    return Trouble(Scene(case.subject, comparison, case.catalogue, roles), {o: 0.9 if part[o] else 0.05 for o in part})


@pytest.fixture(scope="module")
def troubles(tmp_path_factory):
    new, question = tmp_path_factory.mktemp, "checkout in shop fails since 10:20"
    calm = {"shop.log": "*~10 ok {t} INFO order placed\n10:05:00 change {t} INFO reloaded templates"}
    passed = {"build.log": "- ok Worker information\n- ok compiling\n- ok Done. Your build exited with 0."}
    withheld = OUTAGE | {"postgresql.log": "<*/60 ok {t} UTC [88] LOG:  checkpoint starting: time"}
    blip = {"shop.log": calm["shop.log"] + "\n10:09:00 symptom {t} ERROR basket lost\n- recovery {t} INFO drawn again"}
    return {
        "outage": trouble_in(new("a"), OUTAGE, True, question),
        "alone": trouble_in(new("b"), OUTAGE, False, "are these errors in the shop harmless, at 17:30?"),
        "open": trouble_in(new("i"), OUTAGE, True, "is anything wrong?"),
        "withheld": trouble_in(new("c"), withheld, True, question),
        "calm": trouble_in(new("d"), calm, False, "what went wrong?"),
        "blip": trouble_in(new("e"), blip, False, "what went wrong?"),
        "build": trouble_in(new("f"), BUILD, False, "why?"),
        "passed": trouble_in(new("g"), passed, False, "why?"),
        "cut": trouble_in(new("h"), {"build.log": "- ok Worker information\n- ok compiling"}, False, "why?"),
    }


# The line on which the feature is higher, and one on which it is lower; in the outage, unless another is named.
HIGHER = {
    "states_cause": ("No space", "checkout"),
    "announces_trigger": ("quota", "reloaded"),
    "reports_failure": ("checkout", "No space"),
    "is_aside": ("geoip", "checkout"),
    "is_ordinary": ("drawn again", "checkout"),
    "announces_change": ("reloaded", "quota"),
    "level": ("checkout", "geoip"),
    "alarm": ("geoip", "reloaded"),
    "http_status": (" 502", "checkout"),
    "record_lines": ("TypeError", "checkout"),
    "known_fault": ("No space", "TypeError"),
    "known_symptom": ("basket", "No space"),
    "is_new": ("checkout", "newsletter"),
    "healthy_share": ("newsletter", "checkout"),
    "value_changed": ("pool size=2", "reloaded"),
    "is_absence": ("the log of cron", "reloaded"),
    "repeats": ("checkout", "basket"),
    "rise": ("checkout", "geoip"),
    "seen_earlier": ("host beta", "host alpha"),
    "siblings": ("host alpha", "basket"),
    "begins": ("checkout", "geoip"),
    "lasts": ("geoip", "checkout"),
    "ends": ("checkout", "basket"),
    "lines_after": ("reloaded", "basket"),
    "matches_question": ("checkout", "basket"),
    "service_asked_about": ("basket", " 502"),
    "near_asked_time": ("basket", "TypeError"),
    "stands_out": ("No space", "geoip"),
    "company": ("No space", "TypeError"),
    "linked_company": ("quota", "reloaded"),
    "request_company": ("No space", "basket"),
    "own_trace": ("TypeError", "checkout"),
    "trouble_above": ("error: expected", "error: unknown", "build"),
    "trouble_below": ("error: unknown", "error: expected", "build"),
    "recovers": ("TypeError", "basket"),
    "in_failed_step": ("error: unknown", "optional", "build"),
    "marks_course": ("$ make", "compiling", "build"),
    "lines_to_failure": ("compiling", "leaving", "build"),
    "part_of_trouble": ("No space", "TypeError"),
    "clearest_reason": ("No space", "checkout"),
    "lead_on_onset": ("quota", "checkout"),
    "lead_on_symptom": ("No space", "basket"),
    "precedes": ("No space", "basket"),
    "just_before": ("No space", "quota"),
    "shortly_before": ("quota", "reloaded"),
    "shares_id": ("No space", "quota"),
    "shares_name": ("quota", "reloaded"),
    "shares_words": ("quota", "reloaded"),
    "foretells_reason": ("quota", "reloaded"),
    "same_service": ("reloaded", "the log of cron"),
    "is_blamed": ("quota", "reloaded"),
    "names_victim": ("quota", "No space"),
    "ends_with_symptom": ("No space", "geoip"),
    "follows_trouble": ("checkout", "No space"),
    "follows_reason": ("checkout", "quota"),
    "follows_same_request": ("checkout", "basket"),
    "is_second_hand": ("checkout", "basket"),
    "leaves_calls_unexplained": ("reloaded", "basket"),
    "explains_question": ("quota", "reloaded"),
    "failures_linked": ("quota", "reloaded"),
    "points_elsewhere": ("basket", "checkout"),
}
# The incident, with its best line, in which the feature is higher, and one in which it is lower.
OUTAGE_CAUSE, CALM = ("outage", "No space"), ("calm", "reloaded")
HIGHER_IN = {
    "amount_of_trouble": (OUTAGE_CAUSE, CALM),
    "best_score": (OUTAGE_CAUSE, CALM),
    "best_share": (("build", "error: unknown"), ("build", "optional")),
    "allied_share": (OUTAGE_CAUSE, ("outage", "reloaded")),
    "best_origin": (OUTAGE_CAUSE, ("outage", "checkout")),
    "best_relays": (("outage", "checkout"), OUTAGE_CAUSE),
    "best_known": (OUTAGE_CAUSE, ("outage", "basket")),
    "best_begins_request": (OUTAGE_CAUSE, ("alone", "No space")),
    "best_own_trace": (("outage", "TypeError"), OUTAGE_CAUSE),
    "surest_trouble": (OUTAGE_CAUSE, CALM),
    "failed_lines": (OUTAGE_CAUSE, ("blip", "basket")),
    "newest_fault": (("open", "No space"), OUTAGE_CAUSE),
    "clearest_fault": (OUTAGE_CAUSE, ("blip", "basket")),
    "blames_missing": (("withheld", "checkout"), OUTAGE_CAUSE),
    "calls_out": (OUTAGE_CAUSE, ("blip", "basket")),
    "logs_withheld": (("withheld", "checkout"), OUTAGE_CAUSE),
    "blames_withheld": (("withheld", "checkout"), OUTAGE_CAUSE),
    "run_failed": (("build", "compiling"), ("passed", "compiling")),
    "run_passed": (("passed", "compiling"), ("cut", "compiling")),
    "run_unfinished": (("cut", "compiling"), ("build", "compiling")),
    "trouble_described": (OUTAGE_CAUSE, ("alone", "No space")),
    "asks_if_harmless": (("alone", "No space"), OUTAGE_CAUSE),
    "misses_asked_time": (("alone", "No space"), OUTAGE_CAUSE),
    "trouble_passed": (("blip", "basket"), OUTAGE_CAUSE),
    "trouble_lasts": (OUTAGE_CAUSE, ("blip", "basket")),
}


@pytest.mark.parametrize("measure", [*TRAITS.measures, *RELATIONS.measures, *OUTLOOK], ids=lambda m: m.__name__)
def test_a_feature_measures_what_it_is_named_for(troubles, measure):
    def value(incident, words):
        trouble = troubles[incident]
        one = saying(trouble.scene.candidates, words)
        contest = Contest(trouble, {**trouble.chance, one: trouble.chance[one] + 1})
        return measure(one, trouble.scene if measure in TRAITS.measures else contest if measure in OUTLOOK else trouble)

    if measure.__name__ in HIGHER:
        high, low, incident = (*HIGHER[measure.__name__], "outage")[:3]
        assert value(incident, high) > value(incident, low)
    else:
        high, low = HIGHER_IN[measure.__name__]
        assert value(*high) > value(*low)


def test_the_shipped_ranker_was_fitted_to_these_features():
    ranker = load_ranker()
    assert ranker.trouble.features == TRAITS.names
    assert (len(ranker.amiss.weights[0]), len(ranker.blame.weights[0])) == (len(AMISS.names), len(BLAME.names))
    assert ranker.cause.features == TRAITS.names + RELATIONS.names


def test_with_no_catalogue_an_unknown_line_is_not_held_to_be_harmless(troubles):
    scene = troubles["outage"].scene
    unknown = saying(scene.candidates, "quota")
    assert known_fault(unknown, replace(scene, catalogue=Catalogue())) > known_fault(unknown, scene)


def test_a_shared_logger_links_nothing(troubles):
    scene = troubles["outage"].scene
    one, other = (saying(scene.candidates, words) for words in ("quota", "No space"))
    assert scene.links.between(one, other).name == "data_7"
    assert not replace(one, record=replace(one.record, logger="data_7")).names & other.names
