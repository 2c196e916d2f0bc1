import pytest

from logwitness.analysis.roles.keywords import keyword_class


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Failed password for root from 192.0.2.1", "intrusion"),
        ("Exception in thread main: java.lang.OutOfMemoryError", "exhaustion"),
        ("FATAL: open /etc/app: Permission denied", "config"),
        ("ConnectionError: CONNECTION REFUSED", "dependency"),
        ("upstream timed out", "overload"),
        ("TypeError: x is not a function", "crash"),
        ("booked a room for the zoom call", "normal"),
        ("", "normal"),
    ],
)
def test_the_most_specific_rule_wins(text, expected):
    assert keyword_class(text) == expected
