from datetime import datetime

import pytest

from logwitness.errors import InputError
from logwitness.sources.parse.definitions import load_formats

TILL = r"""
[[service]]
name = "till"

[[format]]
name = "till"
pattern = '(?P<level>[!?])(?P<time>\d{8}T\d{6}) till-(?P<host>\d+) in (?P<duration>\d+): '
time_format = "%Y%m%dT%H%M%S"
levels = { "!" = "error", "?" = "warning" }
duration_unit = "ms"
service = "till"
multiline = true
example = "!20250301T100000 till-4 in 250: drawer stuck"
"""


def test_a_user_adds_a_format(logs, tmp_path):
    definitions = tmp_path / "till.toml"
    definitions.write_bytes(b"\xef\xbb\xbf" + TILL.replace("\n", "\r\n").encode())
    [record] = logs.records("!20250301T100000 till-4 in 250: drawer stuck\ncall service\n", definitions=(definitions,))
    assert (record["time"], record["level"], record["duration"]) == (datetime(2025, 3, 1, 10), "error", 0.25)
    assert (record["service"], record["message"], record["detail"]) == ("till", "drawer stuck", "call service")
    assert logs.sources["app.log"].format == "till"


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("[[format]]", "[format]", "double brackets"),
        ("[[format]]", "[[format]", "not valid TOML"),
        ("pattern =", "patern =", "has no pattern"),
        ("multiline", "multi_line", "unknown key 'multi_line'"),
        ("true", '"yes"', "multiline must be true or false"),
        ('"ms"', '"fortnights"', "duration_unit is 'fortnights'"),
        ('"error"', '"bad"', "a level is 'bad'"),
        ("[!?])", "[!?]", "bad pattern: unclosed group"),
        ("[!?])", "(?=!).)", "bad pattern: look-around"),
        ("till-4", "lane-4", "does not match its example"),
        ("%Y%m%d", "%d.%m.%Y", "does not fit time_format"),
        ("%Y%m%d", "%Q", "time_format"),
        ("T%H%M%S", "T%H", "time_format"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, right, wrong, cause):
    definitions = tmp_path / "till.toml"
    definitions.write_text(TILL.replace(right, wrong))
    with pytest.raises(InputError, match=cause) as refusal:
        load_formats([definitions])
    assert str(refusal.value).startswith(str(definitions))
    assert "\n" not in str(refusal.value)
