"""Groups patterns into templates, by masking the words that vary between otherwise equal patterns.

Two rules take turns. Patterns with one outline differ only in values, names, optional parts or a header. Patterns with
one slot differ in a single word. Each looks at all patterns at once, so the result does not depend on their order.
"""

from collections.abc import Sequence

import polars as pl

from logwitness.analysis.scan import words as lexicon
from logwitness.analysis.scan.masks import MASK

# Two or three words in one place are as often states or verbs as names, unless the word before announces a name.
_MIN_VARIANTS = 4
_MIN_VARIANTS_AFTER_CUE = 2
# With fewer fixed words than this, too little is left to say that two messages are of one kind.
_MIN_FIXED_WORDS = 2
# But one fixed word is enough when it comes with this many others, as in a list of packages or tests.
_MANY_VARIANTS = 8
# A header is at most this many tokens, and the message after it has at least this many fixed words.
_HEADER_TOKENS, _MIN_WORDS_AFTER_HEADER = 24, 3
# A round frees one more place in each pattern; few messages have more names than this.
_ROUNDS = 3

_V = r"<\*>"
# Sums of hashes stand for whole patterns; dropping the top bits keeps a sum from overflowing.
_HASH_RANGE = 1 << 54

_WORD = pl.col("word")


def group(patterns: Sequence[str]) -> list[str]:
    """The template of each pattern. Patterns that differ in a word of meaning never share one."""
    given = pl.Series("template", patterns, dtype=pl.String)
    distinct = given.unique()
    templates = distinct.to_frame().select(_mask_values(pl.col("template"))).to_series()
    words = None
    for _ in range(_ROUNDS if len(distinct) > 1 else 0):
        changed = False
        for rule in (_by_slot, _by_outline):
            words = _words(templates.unique()) if words is None else words
            if not (merged := rule(words)).is_empty():
                templates, words, changed = templates.replace(merged["template"], merged["merged"]), None, True
        if not changed:
            break
    return given.replace(distinct, templates).to_list()


def _mask_values(pattern: pl.Expr) -> pl.Expr:
    for rule, replacement in lexicon.VALUE:
        pattern = pattern.str.replace_all(rule, replacement)
    return _join_masks(pattern)


def _join_masks(template: pl.Expr) -> pl.Expr:
    return template.str.replace_all(rf"{_V}(?:[-_.:/,@# ]*{_V})+", MASK)


def _words(templates: pl.Series) -> pl.DataFrame:
    """A row for each token of each template, with the space before it, and what is known of it."""
    words = (
        templates.to_frame()
        .with_row_index("id")
        .with_columns(word=pl.col("template").str.extract_all(lexicon.TOKEN))
        .with_columns(place=pl.int_ranges(_WORD.list.len(), dtype=pl.UInt32))
        .explode("word", "place")
        .drop_nulls()
    )
    bare = pl.col("bare")
    vocabulary = words.select(_WORD.unique()).with_columns(bare=_WORD.str.strip_prefix(" "))
    vocabulary = vocabulary.with_columns(
        masked=bare == MASK, **{name: bare.str.contains(rule) for name, rule in lexicon.KINDS.items()}
    )
    return words.join(vocabulary, on="word", maintain_order="left")


def _after(test: pl.Expr) -> pl.Expr:
    return test.shift(1, fill_value=False) & (pl.col("place") > 0)


def _before(test: pl.Expr) -> pl.Expr:
    return (test & (pl.col("place") > 0)).shift(-1, fill_value=False)


def _by_slot(words: pl.DataFrame) -> pl.DataFrame:
    """The templates that are equal but for one word, where enough different words stand in that place."""
    words = words.with_columns(own=pl.struct("word", "place").hash() % _HASH_RANGE).with_columns(
        slot=pl.col("own").sum().over("id") - pl.col("own") + pl.col("place").cast(pl.UInt64),
        others=pl.col("fixed").sum().over("id") - pl.col("fixed"),
        cued=_after(pl.col("cue")),
        user=_after(pl.col("user_cue")),
    )
    open_ = (pl.col("fixed") | pl.col("masked")) & ~pl.col("meaning") & (pl.col("others") > 0)
    plain = ~pl.col("symbol")
    variants = (open_ & plain).sum().over("slot")
    needed = (
        pl.when(pl.col("others") < _MIN_FIXED_WORDS)
        .then(_MANY_VARIANTS)
        .when(pl.col("cued") & plain)
        .then(_MIN_VARIANTS_AFTER_CUE)
        .otherwise(_MIN_VARIANTS)
    )
    free = open_ & ~pl.col("masked") & (plain | pl.col("user")) & (variants >= needed)
    listed = pl.col("joined") & ~pl.col("state_inside") & (pl.col("others") > 0) & (variants >= _MANY_VARIANTS)
    words = words.select("id", "template", "word", free=free | listed)
    return _rewritten(words.filter(pl.col("free").any().over("id")))


def _by_outline(words: pl.DataFrame) -> pl.DataFrame:
    """The templates whose fixed words are the same, once enough of them differ in what is left out."""
    words = _with_headers(_with_names(words))
    # From the strictest to the loosest. Each leaves out all that the one before does.
    kept = {"valued": ~pl.col("filler")}
    kept["named"] = kept["valued"] & ~pl.col("name") & ~pl.col("header")
    kept["loose"] = kept["named"] & ~pl.col("maybe_name")
    outlines = words.group_by("id").agg(
        pl.first("template"),
        pl.col("trouble").any(),
        pl.len(),
        *(pl.col("bare").filter(test).alias(name) for name, test in kept.items()),
        *((pl.col("fixed") & test).sum().alias(f"{name}_words") for name, test in kept.items()),
    )
    outlines = outlines.with_columns(pl.col(*kept).list.join(" "))

    def chosen(name: str, variants: pl.Expr, needed: pl.Expr | int) -> pl.Expr:
        size = pl.col(f"{name}_words")
        enough = ((size >= _MIN_FIXED_WORDS) & (variants >= needed)) | ((size > 0) & (variants >= _MANY_VARIANTS))
        return pl.when(enough).then(pl.concat_str(pl.lit(name), name))

    # In a message of trouble the name is the news: one unit that always fails must not hide another that just began to.
    names_needed = pl.when(pl.col("trouble").any().over("named")).then(_MIN_VARIANTS).otherwise(_MIN_VARIANTS_AFTER_CUE)
    outlines = outlines.select(
        "id",
        "template",
        "len",
        outline=pl.coalesce(
            chosen("loose", pl.col("named").n_unique().over("loose"), _MIN_VARIANTS),
            chosen("named", pl.col("valued").n_unique().over("named"), names_needed),
            chosen("valued", pl.len().over("valued"), 2),
        ),
    ).drop_nulls()
    if outlines.is_empty():
        return outlines.select("template", merged="template")
    # The shortest member stands for all, with a mask for each name that not all of them have.
    members = words.join(outlines.select("id", "outline"), on="id", maintain_order="left")
    shared = pl.col("id").n_unique().over("outline", "bare") == pl.col("id").n_unique().over("outline")
    members = members.with_columns(free=~shared & ~pl.col("filler"))
    shortest = outlines.sort("len", "template").unique("outline", keep="first")
    texts = _rewritten(members.join(shortest, on="id", how="semi", maintain_order="left"))
    texts = texts.join(shortest, on="template").select("outline", "merged")
    return outlines.join(texts, on="outline").select("template", "merged")


def _with_names(words: pl.DataFrame) -> pl.DataFrame:
    """Adds `filler` (values, their units, punctuation), `name` (surely one) and `maybe_name`."""
    bare, masked = pl.col("bare"), pl.col("masked")
    measure = (pl.col("unit") & _after(masked)) | (bare.is_in(["<", "~"]) & _before(masked))
    quote, slash = bare.is_in(list("'\"`‘’")), _WORD.is_in(["/", "@"])
    in_address = _after(slash) | _before(slash) | _before((_WORD == ":") & _before(_WORD == MASK))
    given = _after(bare == "=") | (_after(quote) & _before(quote)) | (_after(bare == ":") & (bare == _WORD))
    harmless = pl.col("fixed") & ~pl.col("meaning") & ~pl.col("state_inside")
    words = words.with_columns(
        name=harmless & (pl.col("numbered") | (in_address & ~pl.col("symbol"))),
        maybe_name=harmless & (pl.col("compound") | (given & ~pl.col("symbol"))),
    )
    # A colon after a plain word belongs to the wording, and a dash for a value says that there is none.
    wording = (bare == ":") & _after(pl.col("fixed") & ~pl.col("name") & ~pl.col("maybe_name"))
    wording |= (_WORD == "-") & _after(bare == "=")
    return words.with_columns(filler=masked | (pl.col("separator") & ~wording) | measure)


def _with_headers(words: pl.DataFrame) -> pl.DataFrame:
    """Adds `header`: the first words, if they end as a header does and also stand before other messages."""
    content = pl.col("fixed") & ~pl.col("filler") & ~pl.col("name")
    # A sentence has values in it too, but does not begin with one.
    after_value = pl.col("masked") & ~pl.col("fixed").first().over("id")
    ends = (_WORD.is_in([":", " -", "]", ">", " |"]) | after_value) & _before(_WORD.str.starts_with(" "))
    own = pl.when(content).then(pl.col("bare").hash() % _HASH_RANGE).otherwise(0)
    marked = words.select("id", "place", own=own, content=content, ends=ends).with_columns(
        head=pl.col("own").cum_sum().over("id"),
        whole=pl.col("own").sum().over("id"),
        left=pl.col("content").sum().over("id") - pl.col("content").cum_sum().over("id"),
    )
    cuts = marked.filter("ends", pl.col("place") < _HEADER_TOKENS)
    cuts = cuts.filter(pl.col("whole").n_unique().over("head") > 1, pl.col("left") >= _MIN_WORDS_AFTER_HEADER)
    cuts = cuts.group_by("id").agg(cut=pl.max("place"))
    meant = pl.col("meaning") | pl.col("state_inside") | pl.col("symbol")
    return words.join(cuts, on="id", how="left", maintain_order="left").with_columns(
        header=(pl.col("place") <= pl.col("cut")).fill_null(False) & ~meant
    )


def _rewritten(words: pl.DataFrame) -> pl.DataFrame:
    """Each `template` of these words, and what it becomes (`merged`) with a mask for each word that is `free`."""
    spaced_mask = pl.when(_WORD.str.starts_with(" ")).then(pl.lit(f" {MASK}")).otherwise(pl.lit(MASK))
    words = words.select("id", "template", word=pl.when("free").then(spaced_mask).otherwise(_WORD))
    lists = words.group_by("id").agg(pl.first("template"), "word")
    return lists.select("template", merged=_join_masks(_WORD.list.join("")))
