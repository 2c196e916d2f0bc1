import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from logwitness.errors import InputError
from logwitness.rag import sources
from logwitness.rag.documents import read_document

BODY = "Drain the queue.\n\n```\n# not a heading\nqueuectl drain\n```"


def write_pdf(path, pages, password=None):
    def names(**values):
        return DictionaryObject(
            {
                NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
                for key, value in values.items()
            }
        )

    writer = pypdf.PdfWriter()
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = names(
            Font=names(F1=names(Type="/Font", Subtype="/Type1", BaseFont="/Courier"))
        )
        stream = DecodedStreamObject()
        stream.set_data(f"BT /F1 10 Tf 20 700 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    writer.add_metadata({"/Title": "Retry storms"})
    if password:
        writer.encrypt(password)
    writer.write(path)
    return path


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"# Stuck queue\n\n{BODY}\n", 3),
        (f"\ufeff# Stuck queue\n\n{BODY}".replace("\n", "\r\n"), 3),
        (f"\n\n## Stuck queue ##\n\n\n{BODY}\n\n\n", 6),
        (f"Stuck queue\n===========\n{BODY}\n", 3),
        (f'---\ntitle: "Stuck queue"\nowner: ops\n---\n{BODY}\n', 5),
    ],
)
def test_markdown_as_people_save_it_gives_the_same_passage(tmp_path, text, line):
    path = tmp_path / "QUEUE.MD"
    path.write_bytes(text.encode())
    [entry] = read_document(path, "q")
    assert (entry.title, entry.place, entry.text) == ("Stuck queue", f"q:{line}", BODY)


def test_a_long_document_is_cut_at_its_headings_and_loses_no_word(tmp_path):
    path = tmp_path / "book.md"
    path.write_text("# Book\n## Disks\n" + "disk " * 100 + "\n## Queues\n" + "queue " * 500)
    entries = read_document(path, "b")
    assert (entries[0].title, entries[0].place) == ("Book: Disks", "b:2")
    assert {entry.title for entry in entries[1:]} == {"Book: Queues"}
    assert sum(entry.text.split().count("queue") for entry in entries) == 500
    assert all(len(entry.text) <= 1100 for entry in entries)


def test_secrets_and_terminal_controls_do_not_reach_a_passage(tmp_path):
    path = tmp_path / "db.md"
    path.write_text(
        "# DB \x1b]0;x\x07\n\nUse mysql://nova:hunter2hunter2@db.example.com\n" + "x " * 490 + "password: s3cr3tvalue"
    )
    kept = "".join(entry.model_dump_json() for entry in read_document(path, "db"))
    assert "db.example.com" in kept
    assert not any(secret in kept for secret in ("hunter2", "s3cr3t", "u001b"))


def test_a_pdf_is_cited_by_page(tmp_path):
    path = write_pdf(tmp_path / "paper.pdf", ["Clients retry at once.", "", "Jitter spreads the load."])
    assert [(entry.title, entry.place, entry.text) for entry in read_document(path, "p")] == [
        ("Retry storms", "p#page=1", "Clients retry at once."),
        ("Retry storms", "p#page=3", "Jitter spreads the load."),
    ]


def test_unusable_documents_name_the_cause_and_spare_the_rest(tmp_path):
    write_pdf(tmp_path / "scan.pdf", [""])
    write_pdf(tmp_path / "locked.pdf", ["text"], password="pw")
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.4\n1 0 obj")
    (tmp_path / "wide.md").write_text("# Title", encoding="utf-16")
    with pytest.raises(InputError, match="cannot be read as a PDF"):
        sources.documents(tmp_path)
    (tmp_path / "good.md").write_text("Some text.")
    source = sources.documents(tmp_path)
    assert [entry.title for entry in source.entries] == ["good"]
    for reason, words in zip(source.skipped, ("as a PDF", "password", "OCR", "not UTF-8"), strict=True):
        assert words in reason
