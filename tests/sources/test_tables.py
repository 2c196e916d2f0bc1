from datetime import datetime

import pytest

ROWS = [(datetime(2025, 3, 1, 10), "error", "shop", 'disk "a" is full, again')]
QUOTED = '"disk ""a"" is full, again"'


@pytest.mark.parametrize(
    "content",
    [
        f"time,level,service,message\n2025-03-01 10:00:00,ERROR,shop,{QUOTED}\n",
        f"\ufeffsep=;\r\nTimestamp;Severity;Service;Message\r\n01.03.2025 10:00;Error;shop;{QUOTED}\r\n;;;\r\n",
        f"Log export, 2025-03-01\n\nMessage,Log Level,App,Date,Time\n{QUOTED},error,shop,2025-03-01,10:00:00\n\n",
        'time\tlevel\tservice\tmessage\n1740823200000\terror\tshop\tdisk "a" is full, again\n',
        f"time;level;service;message\n45717,4166666667;error;shop;{QUOTED}\n",
        f"time,level,service,message\n45717.4166666667,error,shop,{QUOTED}\n",
        'time, level, service, message\n"Mar 1, 2025 @ 10:00:00.000", error, shop, disk "a" is full, again\n',
        '@timestamp,service,@message\n2025-03-01T10:00:00Z,shop,"[ERROR] disk ""a"" is full, again"\n',
    ],
)
def test_exports_as_people_save_them(logs, content):
    records = logs.records(content, name="export.csv")
    assert [(r["time"], r["level"], r["service"], r["message"]) for r in records] == ROWS
    assert logs.sources["export.csv"].format == "CSV"


def test_a_cell_with_line_breaks_is_one_record(logs):
    trace, after = logs.records(
        'time,message,level\n2025-03-01 10:00:00,"failed\njava.io.IOException: ""x""\n\tat a.B.c(B.java:1)\n",error\n'
        '2025-03-01 10:00:01,a 5" disk,info\n'
    )
    assert (trace["line"], trace["end_line"], trace["message"]) == (2, 5, 'java.io.IOException: "x"')
    assert (after["line"], after["message"]) == (6, 'a 5" disk')


def test_words_in_a_log_are_not_a_header_row(logs):
    logs.records("2025-03-01 10:00:00 INFO columns are\ntime,level,message\n2025-03-01 10:00:01 INFO done\n")
    assert logs.sources["app.log"].format != "CSV"
