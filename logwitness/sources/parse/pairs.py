"""JSON and logfmt lines as rows of (index, key, value).

Lines are cut into tokens, not decoded against a schema: each has keys and types of its own, and may be cut short.
"""

import json

import polars as pl

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_FLAT_LIST = rf'\[(?:{_STRING}|\[[0-9, ]*\]|[^\[\]{{}}"])*\]'
_JSON_TOKEN = rf'{_STRING}[ \t]*:[ \t]*(?:{_STRING}|{_FLAT_LIST}|\[?[ \t]*\{{|"[^"]*$|[^ ,{{}}\[\]"]+)|{_STRING}|[{{}}]'
_LOGFMT_TOKEN = rf'[^ ="]+=(?:{_STRING}|[^ ]*)|[^ ]+'

_JOURNAL_KEYS = ["MESSAGE", "PRIORITY", "SYSLOG_IDENTIFIER"]

# Keys are named by this many enclosing objects at most, which reaches ECS's http.response.status_code.
_NAMED_DEPTH = 4


def json_pairs(text: pl.Series) -> pl.DataFrame:
    """Every scalar of each object, under its dotted key."""
    tokens = _tokens(text.str.strip_chars().str.strip_prefix("{").str.strip_suffix("}"), _JSON_TOKEN)
    halves = pl.col("token").str.strip_prefix('"').str.splitn('"', 2).struct
    tokens = tokens.with_columns(key=halves[0], value=halves[1].str.strip_chars_start(": \t"))
    opens, closes = pl.col("token").str.ends_with("{"), pl.col("token") == "}"
    if tokens.select(opens.any()).item():
        step = opens.cast(pl.Int32) - closes.cast(pl.Int32)
        total = step.cum_sum()
        at_start = pl.when(pl.col("index").is_first_distinct()).then(total - step).forward_fill()
        tokens = tokens.with_columns(depth=total - at_start)
        name = pl.when(pl.col("token") != "{").then("key")
        parents = [
            pl.when(pl.col("depth") >= depth).then(
                pl.when(opens & (pl.col("depth") == depth)).then(name).forward_fill()
            )
            for depth in range(1, _NAMED_DEPTH + 1)
        ]
        tokens = tokens.with_columns(key=pl.concat_str([*parents, "key"], separator=".", ignore_nulls=True))
    pairs = tokens.filter(~opens & (pl.col("value") != "") & (pl.col("value") != "null"))
    value = unquote(pairs["value"])
    listed = (pairs["key"].is_in(_JOURNAL_KEYS) & pairs["value"].str.starts_with("[")).arg_true()
    if not listed.is_empty():
        lists = pairs[listed].select("key", "value").iter_rows()
        value = value.scatter(listed, [_journal_value(key, written) for key, written in lists])
    return pairs.select("index", "key", value=value)


def _journal_value(key: str, written: str) -> str:
    """The journal writes a value that holds a control code as a list of bytes, and a repeated field as a list."""
    try:
        items = json.loads(written)
        values = [items] if all(isinstance(item, int) for item in items) else [item for item in items if item]
        texts = [bytes(value).decode(errors="replace") if isinstance(value, list) else str(value) for value in values]
    except ValueError:
        return written
    return " ".join(dict.fromkeys(texts) if key == "MESSAGE" else texts[:1])


def logfmt_pairs(text: pl.Series) -> pl.DataFrame:
    """Every key=value of each line. A word that stands alone has an empty key."""
    halves = pl.col("token").str.splitn("=", 2).struct
    pairs = _tokens(text, _LOGFMT_TOKEN).select(
        "index",
        key=pl.when(halves[1].is_null()).then(pl.lit("")).otherwise(halves[0]),
        value=halves[1].fill_null(halves[0]),
    )
    return pairs.with_columns(value=unquote(pairs["value"]))


def unquote(value: pl.Series) -> pl.Series:
    """Quoted strings without their quotes and escapes; anything else as it is."""
    quoted = value.str.starts_with('"')
    plain = value.str.strip_prefix('"').str.strip_suffix('"').zip_with(quoted, value)
    escaped = (quoted & value.str.contains("\\", literal=True)).arg_true()
    if escaped.is_empty():
        return plain
    return plain.scatter(escaped, value.gather(escaped).str.json_path_match("$").fill_null(plain.gather(escaped)))


def _tokens(text: pl.Series, pattern: str) -> pl.DataFrame:
    return text.str.extract_all(pattern).to_frame("token").with_row_index("index").explode("token").drop_nulls()
