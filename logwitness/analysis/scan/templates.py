"""Groups patterns into templates, by masking the words that vary between otherwise equal patterns.

Each round looks at all patterns at once, so the result does not depend on their order.
"""

from collections.abc import Sequence

import polars as pl

from logwitness.analysis.scan.masks import MASK
from logwitness.analysis.scan.words import CUE, MEANING, SYMBOL, USER_CUE, VALUE

# Two or three words in one place are as often states or verbs as names, unless the word before announces a name.
_MIN_VARIANTS = 4
_MIN_VARIANTS_AFTER_CUE = 2
# With fewer fixed words than this, too little is left to say that two messages are of one kind.
_MIN_FIXED_WORDS = 2
# A round frees one more place in each pattern; few messages have more names than this.
_ROUNDS = 3

_V = r"<\*>"
# Sums of hashes stand for whole patterns; dropping the top bits keeps a sum from overflowing.
_HASH_RANGE = 1 << 54


def group(patterns: Sequence[str]) -> list[str]:
    """The template of each pattern. Patterns that differ in a word of meaning never share one."""
    given = pl.DataFrame({"pattern": patterns}, schema={"pattern": pl.String})
    known = given.unique().with_columns(template=_mask_values(pl.col("pattern")))
    for _ in range(_ROUNDS):
        merged = _merge_once(known["template"].unique())
        if merged.is_empty():
            break
        known = known.join(merged, on="template", how="left").select(
            "pattern", template=pl.coalesce("merged", "template")
        )
    return given.join(known, on="pattern", how="left", maintain_order="left")["template"].to_list()


def _mask_values(pattern: pl.Expr) -> pl.Expr:
    for rule, replacement in VALUE:
        pattern = pattern.str.replace_all(rule, replacement)
    return _join_masks(pattern)


def _join_masks(template: pl.Expr) -> pl.Expr:
    return template.str.replace_all(rf"{_V}(?:[-_.:/,@# ]*{_V})+", MASK)


def _merge_once(templates: pl.Series) -> pl.DataFrame:
    """The templates that change in this round, each with what it becomes."""
    word = pl.col("word")
    words = (
        templates.to_frame("template")
        .with_row_index("id")
        .select("id", word=pl.col("template").str.extract_all(rf" ?(?:{_V}|[\w][\w.@-]*\w|\S)"))
        .with_columns(place=pl.int_ranges(pl.col("word").list.len()))
        .explode("word", "place")
        .drop_nulls()
        .with_columns(own=pl.struct("word", "place").hash() % _HASH_RANGE)
    )
    vocabulary = words.select(word.unique()).with_columns(bare=word.str.strip_prefix(" "))
    vocabulary = vocabulary.select(
        word,
        masked=pl.col("bare") == MASK,
        fixed=pl.col("bare").str.contains(r"^\w"),
        meaning=pl.col("bare").str.contains(MEANING),
        symbol=pl.col("bare").str.contains(SYMBOL),
        cue=pl.col("bare").str.contains(CUE),
        user_cue=pl.col("bare").str.contains(USER_CUE),
    )
    words = words.join(vocabulary, on="word", maintain_order="left").with_columns(
        slot=pl.col("own").sum().over("id") - pl.col("own") + pl.col("place").cast(pl.UInt64),
        others=pl.col("fixed").sum().over("id") - pl.col("fixed"),
        cued=pl.col("cue").shift(1) & (pl.col("place") > 0),
        user=pl.col("user_cue").shift(1) & (pl.col("place") > 0),
    )
    plain = ~pl.col("symbol")
    needed = pl.when("cued").then(_MIN_VARIANTS_AFTER_CUE).otherwise(_MIN_VARIANTS)
    free = (
        words.filter(pl.col("fixed") | pl.col("masked"), ~pl.col("meaning"), pl.col("others") >= _MIN_FIXED_WORDS)
        .with_columns(variants=plain.sum().over("slot"))
        .filter(pl.col("variants") >= needed, plain | (pl.col("user") & (pl.col("variants") >= _MIN_VARIANTS)))
        .filter(~pl.col("masked"))
        .select("id", "place", free=True)
    )
    spaced_mask = pl.when(word.str.starts_with(" ")).then(pl.lit(f" {MASK}")).otherwise(pl.lit(MASK))
    changed = (
        words.join(free, on="id", how="semi", maintain_order="left")
        .join(free, on=["id", "place"], how="left", maintain_order="left")
        .with_columns(word=pl.when("free").then(spaced_mask).otherwise(word))
        .group_by("id")
        .agg("word")
    )
    return pl.DataFrame(
        {"template": templates.gather(changed["id"]), "merged": changed.select(_join_masks(word.list.join("")))[:, 0]}
    )
