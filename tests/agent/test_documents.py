"""Reading a folder, cutting it into passages and searching them."""

import io
import os

import pypdf
import pytest
from hypothesis import given, settings, strategies as st
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from course.agent import read_folder, terms
from course.agent.documents import files
from course.agent.documents.passages import LONGEST, passages_of
from course.errors import CourseError
from course.worlds.handbook import HANDBOOK, QUESTIONS

TEXT = "# Café\n\nIt opens at nine.\n"


def pdf(*pages, password=None):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(it) for key, it in font.items()})}
    for text in pages:
        page, contents = writer.add_blank_page(600, 800), DecodedStreamObject()
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
        contents.set_data(f"BT /F 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(contents)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/CAFE.MD").write_text(TEXT, encoding=encoding, newline=newline)
    assert read_folder(tmp_path) == ({"inner/CAFE.MD": TEXT}, {})


@pytest.mark.parametrize("password", [None, ""], ids=["plain", "locked only against changes"])
def test_a_passage_of_a_pdf_knows_its_page(tmp_path, password):
    (tmp_path / "a.pdf").write_bytes(pdf("First.", "", "Third.", password=password))
    found = passages_of("a.pdf", read_folder(tmp_path)[0]["a.pdf"])
    assert [(it.place, it.text) for it in found] == [("a.pdf, page 1", "First."), ("a.pdf, page 3", "Third.")]


def test_each_file_that_cannot_be_read_is_named_with_its_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 5000)
    bad = {
        "cut.pdf": (pdf("Text.")[:100], "as a PDF"),
        "scan.pdf": (pdf(""), "OCR"),
        "locked.pdf": (pdf("Text.", password="secret"), "password"),
        "latin.txt": (TEXT.encode("cp1252"), "UTF-8"),
        "empty.md": (b"", "no text"),
        "letter.docx": (b"PK", "only .txt"),
        "huge.txt": (b"a" * 5001, "larger"),
    }
    for name, (data, _) in {**bad, "good.txt": (b"Fine.", ""), ".hidden.txt": (b"Private.", "")}.items():
        (tmp_path / name).write_bytes(data)
    texts, unread = read_folder(tmp_path)
    assert texts == {"good.txt": "Fine."}
    assert {name: bad[name][1] in why for name, why in unread.items()} == dict.fromkeys(bad, True)


@pytest.mark.skipif(os.name == "nt", reason="links need special rights there, and pipes have no place in a folder")
def test_nothing_outside_the_folder_is_read_and_a_pipe_is_not_waited_for(tmp_path):
    (folder := tmp_path / "documents").mkdir()
    (tmp_path / "private.txt").write_text("Private.", encoding="utf-8")
    for name, target in {"link.txt": "../private.txt", "up": "..", "loop.txt": "loop.txt"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.txt")
    texts, unread = read_folder(folder)
    assert (texts, list(unread)) == ({}, ["link.txt", "loop.txt", "pipe.txt", "up"])


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(CourseError, match="no folder"):
        read_folder(tmp_path / "absent")


@pytest.mark.parametrize("limit", ["MOST_FILES", "MOST_TEXT"])
def test_too_large_a_folder_is_refused(monkeypatch, limit):
    monkeypatch.setattr(files, limit, 5)
    with pytest.raises(CourseError, match="smaller folder"):
        read_folder(HANDBOOK)


def test_a_short_paragraph_stays_with_the_next_whatever_spaces_follow_it():
    for spaces in ("", " " * 90):
        found = passages_of("a.txt", f"Title{spaces}\n\n{'Some words. ' * 9}\n\nThe end.")
        assert [len(it.text.split()) for it in found] == [19, 2]


def test_a_passage_has_the_headings_above_it_and_a_comment_in_code_is_none():
    text = "# A\n## B\nOne:\n\n- two\n## C\n```\n# three\n```\n# D\nFour"
    assert [(it.heading, it.text) for it in passages_of("a.md", text)] == [
        ("A > B", "One:\n\n- two"),
        ("A > C", "```\n# three\n```"),
        ("D", "Four"),
    ]


def test_a_long_paragraph_is_cut_between_sentences():
    found = [it.text for it in passages_of("a.txt", "This is one sentence\nof many. " * 200)]
    assert len(found) == 4
    assert all(it.startswith("This") and it.endswith("many.") for it in found)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "\f", "x" * 900, "some words " * 60]), max_size=30))
def test_passages_are_short_quotations_and_lose_nothing(pieces):
    text = "".join(pieces)
    found = [it.text for it in passages_of("a.txt", text)]
    assert all(0 < len(it) <= LONGEST and it in text for it in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_terms_ignore_case_accents_ligatures_and_endings():
    assert terms("CAFÉS cafe\u0301 ﬂights checked_bags") == terms("cafe cafe flight checking bag")


def test_the_handbook_holds_each_answer():
    texts, unread = read_folder(HANDBOOK)
    assert not unread
    assert all(it["answer"] in texts[it["source"]] for it in QUESTIONS if it["answer"])
