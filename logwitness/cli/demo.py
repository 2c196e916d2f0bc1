"""`logwitness demo`: the bundled incident, from any folder."""

from logwitness.cli.options import described, new_app

app = new_app()


@app.command(**described("logwitness demo"))
def demo() -> None:
    """Diagnose the bundled sample: an OpenStack controller on a healthy morning and on a bad one."""
    from logwitness.analysis.inputs import sample_folder
    from logwitness.cli.answering import answer_and_show
    from logwitness.config import load_settings
    from logwitness.domain.request import Request

    sets = sample_folder(load_settings()) / "sources"
    answer_and_show(Request("Why is OpenStack unstable?", (str(sets / "normal"), str(sets / "abnormal")), llm="none"))
