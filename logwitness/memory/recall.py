"""Finds what was learnt from incidents like this one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from logwitness.config import Settings
from logwitness.domain.action import Action, Incident
from logwitness.errors import UnavailableError
from logwitness.memory.encoder import encode, require_extra
from logwitness.memory.ledger import Ledger, Lesson

# The cosine from which two templates count as one fault. It errs high: a miss only falls back to the rules.
SIMILAR = 0.75


@dataclass(frozen=True)
class Recalled:
    """For each action, the lesson of the nearest incident and its cosine, nearest first."""

    lessons: dict[Action, tuple[Lesson, float]] = field(default_factory=dict)
    fallback: str | None = None
    """Why only equal templates were matched. The caller shows it as a step."""


class Recall:
    """Search over a ledger. The index is built from the ledger for each search, so the two cannot disagree."""

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._model = settings.memory_model

    def similar(self, incident: Incident) -> Recalled:
        """The lessons of other incidents of the same class on the same system."""
        lessons = self._ledger.lessons(incident.scope, incident.fault_class) if incident.template else []
        cosines, fallback = {incident.template: 1.0}, None
        if others := sorted({lesson.template for lesson in lessons} - {incident.template}):
            try:
                cosines |= self.nearest(incident.template, others)
            except UnavailableError as error:
                fallback = f"memory matches equal templates only: {error}"
        near = [lesson for lesson in lessons if lesson.template in cosines]
        near.sort(key=lambda lesson: (-cosines[lesson.template], lesson.service != incident.service))
        best: dict[Action, tuple[Lesson, float]] = {}
        for lesson in near:
            best.setdefault(lesson.action, (lesson, cosines[lesson.template]))
        return Recalled(best, fallback)

    def nearest(self, template: str, others: Sequence[str]) -> dict[str, float]:
        """Those of `others` that mean much the same as `template`, each with its cosine."""
        vectors = self._embed([template, *others])
        import faiss
        import numpy

        matrix = numpy.stack([numpy.frombuffer(vector, "<f4") for vector in vectors])
        index = faiss.IndexFlatIP(matrix.shape[1])
        index.add(matrix[1:])
        _, cosines, positions = index.range_search(matrix[:1], SIMILAR)
        return {others[position]: float(cosine) for position, cosine in zip(positions, cosines, strict=True)}

    def rebuild(self) -> int:
        """Embed every template again, and say how many there are."""
        templates = self._ledger.templates()
        self._ledger.keep_vectors(self._model, dict(zip(templates, encode(templates, self._model), strict=True)))
        return len(templates)

    def _embed(self, templates: Sequence[str]) -> list[bytes]:
        require_extra()
        known = self._ledger.vectors(self._model)
        if missing := [template for template in templates if template not in known]:
            fresh = dict(zip(missing, encode(missing, self._model), strict=True))
            self._ledger.keep_vectors(self._model, fresh)
            known |= fresh
        return [known[template] for template in templates]
