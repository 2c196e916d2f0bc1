"""The words and names in a text. Words are cut down so that failed, failing, fails and failure compare equal."""

import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_ENDINGS = ("ations", "ation", "ures", "ings", "ions", "ing", "ion", "ure", "ed", "es", "s", "e")
# Below this length a cut word is as likely another word: "ring" is not a form of "r".
_SHORTEST = 3
_IRREGULAR = {
    "began": "begin", "begun": "begin", "bound": "bind", "broke": "break", "broken": "break", "built": "build",
    "came": "come", "died": "die", "dies": "die", "dying": "die", "denial": "deny", "denials": "deny",
    "expiry": "expir", "gave": "giv", "hung": "hang", "loss": "los", "lost": "los", "ran": "run", "refusal": "refus",
    "refusals": "refus", "removal": "remov", "renewal": "renew", "renewals": "renew", "sent": "send",
    "threw": "throw", "thrown": "throw", "written": "writ", "wrote": "writ", "successful": "succeed",
    "successfully": "succeed", "success": "succeed", "successes": "succeed", "succeed": "succeed",
    "succeeded": "succeed", "completion": "complet", "creation": "creat", "creations": "creat",
}  # fmt: skip
_COMMON = frozenset(re.split(r"\s+", """
    the and for are was were been being has have had does did not but with without from into onto over under about since
    until after before while when where which what who why how this that these those there here our your their its his
    her them they you any all some each every other another more most much many few very just only also than then yet
    can cannot could should would will may might must get gets got new now out off per via too one two around again
    same says said like info warn warning debug true false none null http https com org www msg level time
"""))  # fmt: skip
# What happened is at the start of a message; the rest of a long one is payload.
_LONGEST_READ = 1500
_NAME = re.compile(r"[a-z0-9](?:[\w.@-]*[a-z0-9])?(?!\w*=)")
_QUANTITY = re.compile(r"(?:[\d:tz-]+|\d+\.\d+)[a-z]{0,3}|127\.0\.0\.1|0\.0\.0\.0")


def words(text: str) -> list[str]:
    """The lower-case words of a text, with `CamelCase` and `snake_case` names taken apart."""
    return [word.lower() for word in _WORD.findall(unicodedata.normalize("NFC", text))]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """What the forms of a lower-case word have in common. It need not be a word itself."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith(("ies", "ied")) and len(word) > _SHORTEST + 1:
        return word[:-3] + "y"
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST and not word.endswith(("ss", "us")):
            word = word.removesuffix(ending)
            break
    if word.endswith("at") and len(word) > 2 * _SHORTEST:
        return word[:-2]
    doubled = len(word) > _SHORTEST and word[-1] == word[-2] and word[-1] in "bdgmnpt"
    return word[:-1] if doubled else word


def stems(text: str) -> list[str]:
    """The stem of each word of a text, in order."""
    return [stem(word) for word in words(text)]


def forms(word: str) -> str:
    """A regular expression for the forms of a lower-case word."""
    root = stem(word)
    body = f"{root[:-1]}(?:y|ie)" if root.endswith("y") else f"{root}{root[-1]}?"
    irregular = [form for form, its_root in _IRREGULAR.items() if its_root == root]
    return "|".join([word, *irregular, f"{body}(?:at)?(?:{'|'.join(_ENDINGS)}{'|d' * root.endswith('y')})?"])


def content_words(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    found = words(text[:_LONGEST_READ])
    return frozenset(stem(word) for word in found if len(word) >= _SHORTEST and word.isalpha() and word not in _COMMON)


def names_in(text: str) -> frozenset[str]:
    """The tokens that name a particular thing: a host, file, table, setting, address, port or id."""
    lowered = text[:_LONGEST_READ].lower()
    tokens = (token for token in _NAME.findall(lowered) if len(token) > _SHORTEST and not token.isalpha())
    ports = re.findall(r"(?:[a-z\]]:|\.\d{1,3}:|port[ =])(\d{2,5})\b(?![:.]\d)", lowered)
    return frozenset(token for token in tokens if not _QUANTITY.fullmatch(token)) | {f":{port}" for port in ports}
