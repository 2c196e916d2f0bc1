"""How a model's context is shared out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Room:
    """The sizes for one context. Those of replies are in characters, as a schema needs them."""

    brief: bool
    roomy: bool
    line_characters: int
    trace_lines: int
    overview_tokens: int
    result_tokens: int
    reply_tokens: int
    thought: int
    explanation: int
    ids: int
    gaps: int
    steps: int
    rejections: int


# Below this a model gets the short instructions, and few turns: more of either does not make a tiny model better.
BRIEF_BELOW = 4096
# From here on, lines and traces are shown nearly whole.
ROOMY_FROM = 24_000
# The opening is sent again on every turn, so even the largest context is not filled with it.
MOST_OVERVIEW_TOKENS = 60_000


def room_for(context: int, most_steps: int) -> Room:
    """Share out a context. The reply's share holds the longest reply that the schema allows, so none is cut off."""
    if context < BRIEF_BELOW:
        return Room(
            brief=True,
            roomy=False,
            line_characters=150,
            trace_lines=0,
            overview_tokens=context // 4,
            result_tokens=context // 8,
            reply_tokens=600,
            thought=60,
            explanation=180,
            ids=3,
            gaps=1,
            steps=min(2, most_steps),
            rejections=2,
        )
    roomy = context >= ROOMY_FROM
    return Room(
        brief=False,
        roomy=roomy,
        line_characters=2000 if roomy else 500,
        trace_lines=40 if roomy else 6,
        overview_tokens=min(MOST_OVERVIEW_TOKENS, (context - 2600) * 2 // 3),
        result_tokens=min(6000, context // 10),
        reply_tokens=2400 if roomy else 1100,
        thought=700 if roomy else 250,
        explanation=800 if roomy else 500,
        ids=6,
        gaps=3,
        steps=most_steps,
        rejections=4,
    )
