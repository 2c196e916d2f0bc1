import os
from datetime import UTC, datetime, timedelta

import pytest

from logwitness.errors import InputError

START = datetime(2023, 3, 1, 10)
SYSLOG, PLAIN, ZONED = "%b %d %H:%M:%S h1 app: x", "%Y-%m-%d %H:%M:%S INFO x", "%Y-%m-%dT%H:%M:%SZ INFO x"


def stretch(layout, after=0, minutes=30):
    return "".join((START + timedelta(minutes=after + n)).strftime(layout) + "\n" for n in range(minutes + 1))


def first_time(logs, name, **options):
    return logs.read(**options).filter(file=name)["time"][0]


def assumed(logs, name):
    return " ".join(logs.sources[name].assumptions)


def test_the_year_comes_from_a_sibling_before_the_file_date(logs):
    logs.write("syslog", stretch(SYSLOG))
    logs.write("app.log", stretch(PLAIN))
    assert first_time(logs, "syslog") == START
    assert "2023, going by the other files" in assumed(logs, "syslog")


def test_the_year_comes_from_the_file_date_and_rolls_over(logs):
    path = logs.write("syslog", "Dec 31 23:59:59 h1 a: x\nJan  1 00:00:01 h1 a: y\n")
    os.utime(path, (0, datetime(2024, 1, 20, tzinfo=UTC).timestamp()))
    assert logs.read(now=None)["time"].to_list() == [datetime(2023, 12, 31, 23, 59, 59), datetime(2024, 1, 1, 0, 0, 1)]
    assert "the file's date" in assumed(logs, "syslog")


def test_a_leap_day(logs):
    [record] = logs.records("Feb 29 10:00:00 h1 a: x\n", now=datetime(2024, 3, 5))
    assert record["time"] == datetime(2024, 2, 29, 10)


def test_a_zone_that_a_sibling_shows_is_taken(logs):
    logs.write("a.log", stretch("%Y-%m-%dT%H:%M:%S+02:00 INFO x"))
    logs.write("b.log", stretch(PLAIN, after=5, minutes=3))
    assert first_time(logs, "b.log") == START - timedelta(minutes=115)
    assert "UTC+02:00" in assumed(logs, "b.log")
    assert assumed(logs, "a.log") == ""


def test_utc_is_taken_when_it_fits_and_the_sibling_zone_does_not(logs):
    logs.write("a.log", stretch("%Y-%m-%dT%H:%M:%S+02:00 INFO x", after=120))
    logs.write("b.log", stretch(PLAIN, after=5, minutes=3))
    assert first_time(logs, "b.log") == START + timedelta(minutes=5)


@pytest.mark.parametrize(("offset", "minutes"), [(60, 30), (-300, 30), (330, 30), (120, 600)])
def test_a_file_that_is_whole_hours_off_is_aligned(logs, offset, minutes):
    logs.write("app.log", stretch(ZONED, minutes=minutes))
    logs.write("syslog", stretch(SYSLOG, after=offset, minutes=minutes))
    assert first_time(logs, "syslog") == START
    assert "lines them up with app.log" in assumed(logs, "syslog")


@pytest.mark.parametrize(("after", "minutes"), [(-60, 1), (-60, 10), (-100, 30), (-30, 30), (3000, 30)])
def test_a_file_from_another_time_is_left_there(logs, after, minutes):
    logs.write("app.log", stretch(ZONED))
    logs.write("deploy.log", stretch(PLAIN, after, minutes))
    assert first_time(logs, "deploy.log") == START + timedelta(minutes=after)


def test_rotated_files_are_not_aligned_with_one_another(logs):
    logs.write("app.log", stretch(PLAIN, minutes=59))
    logs.write("app.log.1", stretch(PLAIN, after=-60, minutes=59))
    assert first_time(logs, "app.log.1") == START - timedelta(hours=1)


def test_a_stamp_inside_a_message_shows_the_zone_of_syslog(logs):
    [record] = logs.records('Mar  1 19:00:00 h1 dockerd[7]: time="2025-03-01T10:00:00.2Z" level=info msg=up\n')
    assert record["time"] == datetime(2025, 3, 1, 10)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "europe/berlin", "+01:00", "UTC+1", "+0100"])
def test_timezone_overrides_the_guess_but_not_a_written_zone(logs, zone):
    logs.write("a.log", stretch(ZONED))
    logs.write("b.log", stretch(PLAIN))
    assert first_time(logs, "b.log", timezone=zone) == START - timedelta(hours=1)
    assert first_time(logs, "a.log", timezone=zone) == START
    assert "as given" in assumed(logs, "b.log")


def test_summer_time_loses_no_line(logs):
    stamps = ["2025-03-30 01:30:00", "2025-03-30 02:30:00", "2025-03-30 04:30:00", "2025-10-26 02:30:00"]
    records = logs.records("".join(f"{stamp} INFO x\n" for stamp in stamps), timezone="Europe/Berlin")
    assert [record["time"].hour for record in records] == [0, 1, 2, 0]


def test_an_unknown_zone_is_refused(logs):
    with pytest.raises(InputError, match="unknown time zone 'Mars/Olympus'"):
        logs.records("x", timezone="Mars/Olympus")


def test_lines_out_of_order_keep_their_own_times(logs):
    records = logs.records("Mar  1 10:00:05 h1 a: x\nFeb 28 23:00:00 h1 a: y\n")
    assert [record["time"] for record in records] == [datetime(2025, 3, 1, 10, 0, 5), datetime(2025, 2, 28, 23)]


def test_day_and_month_order(logs):
    logs.write("sure.log", "12/03/2023 10:00:00 INFO x\n13/03/2023 10:00:00 INFO x\n")
    logs.write("unsure.log", "02/04/2023 10:00:00 INFO x\n")
    assert first_time(logs, "sure.log") == datetime(2023, 3, 12, 10)
    assert first_time(logs, "unsure.log") == datetime(2023, 2, 4, 10)
    assert "ambiguous" in assumed(logs, "unsure.log")
    assert "ambiguous" not in assumed(logs, "sure.log")
    logs.write("other.log", "2023-04-02 10:00:00 INFO x\n")
    assert first_time(logs, "unsure.log") == datetime(2023, 4, 2, 10)


def test_uptime_has_no_time_until_a_system_log_anchors_it(logs):
    logs.write("dmesg", "[  100.000000] eth0: link is up\n[  160.000000] eth0: link is down\n")
    assert first_time(logs, "dmesg") is None
    assert "seconds since boot" in assumed(logs, "dmesg")
    logs.write("kern.log", "Mar  1 10:01:00 h1 kernel: [  160.000000] eth0: link is down\n")
    assert first_time(logs, "dmesg") == datetime(2025, 3, 1, 10)


def test_uptime_is_anchored_by_an_audit_line(logs):
    records = logs.records("[   10.000000] up\n[   70.000000] audit: type=1400 audit(1740823260.000:5): x\n")
    assert records[0]["time"] == datetime(2025, 3, 1, 10)
