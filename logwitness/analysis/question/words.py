"""A question's text, from which each reader takes the parts that it knows until only plain words are left."""

import re
from dataclasses import dataclass

_QUOTED = r"""(?<!\w)(?:"([^"]+)"|“([^”]+)”|`([^`]+)`|‘([^’]+)’|'((?:[^']|(?<=\w)'(?=\w))+)')(?:s\b|(?!\w))"""
# A quoted phrase is replaced by one character for private use, so that nothing inside it is read as a word.
_FIRST_QUOTE = 0xE000
QUOTE = "[\ue000-\uf8ff]"
_POLITE = (
    r"^(?:(?:please|pls|so|ok(?:ay)?|right|alright|well|hm+|huh|hey|hi|thanks|thank you|great|good|fine|cool|nice|"
    r"got it|i see|wait|hang on|also|now|but|just|quick(?:ly| one| question)?|(?:can|could|would|will) you|"
    r"do (?:you|we) know|can (?:i|we) (?:see|get|have|tell)(?= how| when| which| who| what| whether| if)|"
    r"i(?: would like| want| need|'d like) to know|remind me|i wonder|any idea|"
    r"(?:tell|show|give) me(?= how| when| which| who| what| where| why| whether| if))\b[,.!:]*(?: -)? +)+"
)
_SPELT_OUT = (
    (r"\b(what|when|where|who|how|there|that|it)'s\b|\b(what|when|where|who|how|there|that)s\b", r"\1\2 is"),
    (r"\b(what|when|who|how|they)'(?:re)\b", r"\1 are"),
    (r"\b(what|when|who|how)'d\b", r"\1 did"),
    (r"\b(is|are|was|were|did|does|do|has|have|could)n'?t\b", r"\1 not"),
    (r"\b(?:vs\.?|versus|compared (?:to|with))(?= \d| warn| err)", "and"),
    (r"(?:^|(?<= ))(?:#|no\.) of\b", "number of"),
    (r"\bw/ ", "with "),
    (
        r"\b(?:what|how) about (.+?)[,?]? (?:-+ )?(?:is|was|are|were|could|did|does) "
        r"(?:not )?(?:that|it|this|they|those) (?:be )?(?:related|relevant|the cause|it|matter|cause \w+)",
        r"is \1 related",
    ),
    (r"[,.?;]? (?:and |but )?(?:do not|dont) (?:count|include)\b", " excluding"),
    (r",? (?:that |which )?(?:we did not (?:have|see)|(?:was|were) not there) before\b", ""),
    (r"^(.+) (is|was|were) when(?=[?.! ]*$)", r"when \2 \1"),
    (r",? (?:most|biggest|worst) first(?=[?.! ]*$)", " most"),
    (r"\b(?:bl[oe]wn?|blowing|blows) up\b|\bfell over\b", "failed"),
    (r"\bc[oa]me back (?=(?:with |as )?(?:an? )?(?:[1-5](?:\d\d|xx)|down|empty|fail))", "returned "),
    (r"^out of how many\b.*", "what percentage is that"),
    (
        r",? (?:as well|too|please|pls|thanks|exactly|roughly|anyway|again|for me|if any(?:thing)?|at all|or not|"
        r"or what)(?=[?.! ]*$)",
        "",
    ),
)


@dataclass
class Words:
    """`text` has a § where something was taken."""

    text: str
    quoted: tuple[str, ...] = ()

    @classmethod
    def of(cls, question: str) -> "Words":
        """A question without its courtesies, contractions and closing marks."""
        quoted: list[str] = []

        def hide(found: re.Match[str]) -> str:
            quoted.append("".join(found.groups("")))
            return chr(_FIRST_QUOTE + len(quoted) - 1) if quoted[-1].strip() else ""

        text = " ".join(re.sub(_QUOTED, hide, re.sub(f"{QUOTE}|§", " ", question)).replace("’", "'").split())
        for pattern, replacement in (*_SPELT_OUT, (_POLITE, "")):
            text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
        return cls(text.rstrip("?.! "), tuple(quoted))

    def part(self, text: str) -> "Words":
        """Some of the same question."""
        return Words(text.strip(" ,"), self.quoted)

    def sentences(self) -> list["Words"]:
        """Each sentence, and each further question that is joined on with "and"."""
        joined = (
            r",? and (?=(?:(?:from|on|in|for|by|to|at|since|over) )?(?:how|when|what|which|who|where)\b|"
            r"(?:is|was|did|has) (?:it|that|any)\b)"
        )
        asked_on = r"(?:,| -+| —) (?=(?:how|when|what|which|who|why)\b)"
        text = re.sub(
            r"(?i)^([^?;]+) before (?:and|vs\.?|versus) after\b([^?;]*)$", r"\1 before\2? \1 after\2", self.text
        )
        parts = re.split(rf"(?i)[?!;]+ ?|\. |{joined}|{asked_on}", text)
        texts = (re.sub(_POLITE, "", f"{part.strip()} ", flags=re.IGNORECASE) for part in parts)
        return [self.part(text) for text in texts if text.strip()]

    def is_(self, pattern: str) -> re.Match[str] | None:
        """Whether the whole text is this."""
        return re.fullmatch(pattern, self.text.strip(), re.IGNORECASE)

    def find(self, pattern: str) -> re.Match[str] | None:
        """Whole words, and not a piece of a name such as `api-error.log`."""
        return re.search(rf"(?i)(?<![\w./:=@-])(?:{pattern})(?![\w/=@-]|[.:]\w)", self.text)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Like `find`, and take it out."""
        if found := self.find(pattern):
            self.text = f"{self.text[: found.start()]}§{self.text[found.end() :]}"
        return found

    def take_opening(self, pattern: str) -> re.Match[str] | None:
        """Take these words from the start."""
        if found := re.match(rf"(?i)[ §]*(?:{pattern})(?![\w/=@-]|[.:]\w) ?", self.text):
            self.text = self.text[found.end() :]
        return found

    def phrase(self, mark: str) -> str:
        """The quoted phrase that a character stands for."""
        return self.quoted[ord(mark) - _FIRST_QUOTE]

    def as_typed(self, text: str) -> str:
        """Part of the text with its quoted phrases put back."""
        return " ".join(re.sub(QUOTE, lambda mark: self.phrase(mark[0]), text).replace("§", " ").split())
