import pytest

from logwitness.analysis.redaction import redact, stands_in

SECRET = "Qw7Lm2x9Zp"


@pytest.mark.parametrize(
    "layout",
    [
        "open shop:{}@tcp(db:3306)/orders",
        "dsn=shop:{}@unix(/run/mysql.sock)/orders",
        "open shop:{}@/orders",
        "dial shop:{}@db.example.com:5432/orders",
        "jdbc:oracle:thin:shop/{}@db:1521/orders",
        "<password>{}</password>",
        '<wsse:Password Type="text">{}</wsse:Password>',
        "<apiKey><![CDATA[{}]]></apiKey>",
        '<property name="db.password" value="{}"/>',
        '{{"name": "DB_PASSWORD", "value": "{}"}}',
        "{{Name:API_TOKEN,Value:{},ValueFrom:nil}}",
        "[(b'host', b'shop'), (b'x-api-key', b'{}')]",
        '[["authorization", "Basic {}"]]',
        "map[Accept:[*/*] X-Api-Key:[{}]]",
        'http.Header{{"X-Auth-Token":[]string{{"{}"}}}}',
    ],
)
def test_a_secret_is_hidden_in_any_common_syntax(layout):
    line = layout.format(SECRET)
    hidden = redact(line)
    assert SECRET not in hidden
    assert hidden.count("<redacted>") == 1
    assert stands_in(hidden, line)


@pytest.mark.parametrize(
    "line",
    [
        "pulling registry.example.com/shop:1.4@sha256:0123abcd",
        "pulling shop:1.4@sha256:0123abcd",
        "mailto:bob@example.com",
        "cloning git@example.com:shop/api.git",
        "to=<bob@example.com>, relay=mx.example.com:25",
        "[main:QuorumPeer@77] - ready",
        "usage: login <password> <host>",
        "missing fields: ('user', 'password', 'host')",
        "invalid token: [expired]",
    ],
)
def test_what_only_looks_like_one_stays(line):
    assert redact(line) == line
