"""What the Judge found out about the subject of a containment. Only code makes it, and it holds no log text."""

from logwitness.domain.evidence import Model


class Dossier(Model):
    """Each role of the jury reads only its own part."""

    action: str
    subject: str
    # The Judge's confidence in its diagnosis, from 0 to 1.
    confidence: float = 0.0

    # For patrollers, the baseline: the share of the offending lines from peers that healthy logs have,
    # and from peers that were here before the trouble began.
    in_baseline: float = 0.0
    seen_earlier: float = 0.0

    # For hunters, the chain of evidence: a payload that only an attacker sends, the accounts tried and whether
    # any is privileged or does not exist, the ten-second windows that it has lasted, and past containments.
    payload: bool = False
    accounts: int = 0
    privileged: bool = False
    windows: int = 0
    offences: int = 0

    # For healers, innocent explanations: it has signed in before as the account that now fails, one of our own
    # services announced work from this address, or a person has lifted or declined a containment of it.
    own_account: bool = False
    announced: bool = False
    pardons: int = 0

    # For containment, the damage: the share of the subject's lines that are healthy work, and whether
    # anything milder is left to try.
    healthy_work: float = 0.0
    last_resort: bool = False
