"""The fixtures were written by pandoc and LibreOffice, from the model-written plain.txt."""

from pathlib import Path

import openpyxl
import pytest

from charrnn import InputError
from tests.helpers import ROOT
from tests.text.helpers import items, labelled, make, text, zipped

FIXTURES = ROOT / "tests/fixtures/documents"
PLAIN = (FIXTURES / "plain.txt").read_text("utf-8")
ENDINGS = ["docx", "epub", "html", "rtf"]


@pytest.mark.parametrize("program", ["pandoc", "libreoffice"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_document_gives_the_text_of_the_plain_file(program, ending):
    file = FIXTURES / f"{program}.{ending}"
    assert text(file) == PLAIN
    assert items(file, split="paragraphs") == items(file, lines=True) == PLAIN.splitlines()
    make({f"folder/A.{ending.upper()}": file.read_bytes(), "folder/~$A.docx": "lock"})
    make({"a.zip": zipped({file.name: file.read_bytes()})})
    assert text("folder") == text("a.zip") == PLAIN


def word(body):
    links = '<Relationships><R Type="a/officeDocument" Target="/word/d.xml"/></Relationships>'
    make({"a.docx": zipped({"_rels/.rels": links, "word/d.xml": f"<w:body>{body}</w:body>"})})
    return "a.docx"


def run(words, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{words}</w:t></w:r>"


def test_what_word_does_not_show_is_not_read():
    stops = "<w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>"
    changes = f"<w:del>{run('gone')}</w:del><w:ins>{run('new ')}</w:ins>"
    field = "<w:r><w:instrText>PAGE</w:instrText><w:br w:type='page'/></w:r>"
    body = stops + changes + run("hidden", "<w:vanish/>") + field + run("text")
    assert text(word(f"<w:p>{body}<w:r><w:tab/></w:r>{run('on')}</w:p>")) == "new \ntext\ton\n"


@pytest.mark.parametrize("stanzas", ["a|b||c|d", "a/b|c/d"], ids=["enter", "shift-enter"])
def test_stanzas_are_paragraphs_however_they_were_typed(stanzas):
    runs = (map(run, paragraph.split("/")) for paragraph in stanzas.split("|"))
    body = "".join(f"<w:p>{'<w:r><w:br/></w:r>'.join(each)}</w:p>" for each in runs)
    make({"a.rtf": "{\\rtf1 " + stanzas.replace("|", "\\par ").replace("/", "\\line ") + "}"})
    for file in word(body), "a.rtf":
        assert items(file, split="paragraphs") == ["a\nb", "c\nd"]


def test_a_page_is_read_as_a_browser_shows_it():
    page = """<title>T</title><meta charset=windows-1252><style>p {}</style><nav><a>Home</a></nav>
        <p>caf\xe9 &amp;\n <b>b</b>ar<br>next<p>two<!-- no --><script>"</p>"</script>
        <div hidden><div>no</div>no</div><pre>\n  a\n b\n</pre><![odd]><![endif]-->
        <ul><li><ruby>x<rt>ex</ruby><li style="display: none">no<li>y<button>Like</button></ul>"""
    make({"a.html": page.encode("cp1252")})
    assert text("a.html") == "café & bar\nnext\ntwo\n  a\n b\nx\ny\n"


def test_html_is_source_among_code_and_a_document_among_pages():
    page = "<p>Hello</p>\n"
    make({"app/index.html": page, "app/main.py": "pass\n"})
    make({"saved/a.html": page, "saved/a_files/ads.js": "ads()\n"})
    make({"chat/a.html": page * 50, "chat/js/a.js": "go()", "chat/css/a.css": "p {}"})
    assert text("chat") == "Hello\n" * 50
    assert text("app") == page + "pass\n"
    assert text("app", include="*.html") == page
    assert text("saved") == text("app/index.html") == "Hello\n"


def test_rich_text_in_a_code_page_and_with_links():
    link = '{\\field{\\*\\fldinst{HYPERLINK "http://a"}}{\\fldrslt{\\ul here}}}'
    make({"a.rtf": "{\\rtf1\\ansi\\ansicpg1251 \\'e4\\'e0 " + link + " C:\\\\line\\par}"})
    assert text("a.rtf") == "да here C:\\line\n"
    make({"b.rtf": "{\\pard “one”{\\deleted no}\\page two\\par}\n{\\pard three\\par}"})
    assert text("b.rtf") == "“one”\ntwo\nthree\n"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.pdf", "%PDF-1.4 plain letters only", "is a PDF"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1", "old Office file"),
        ("a.odt", zipped({"content.xml": "x"}), "is a zip or a document"),
        ("a.tar", b"\0" * 257 + b"ustar\0", "tar archive"),
        ("a.docx", "just text", "is not what its ending says"),
        ("a.docx", zipped({"a": "b"}), "is not a Word document"),
        ("a.epub", zipped({"META-INF/container.xml": "<a"}), "is not an e-book"),
        ("a.xlsx", zipped({"a": "b"}), "is not a workbook"),
        ("a.rtf", "just text", "not Rich Text"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_read_gets_its_cause(name, data, message):
    make({name: data})
    with pytest.raises(InputError, match=message):
        items(name, lines=True)


def test_a_workbook_is_a_table():
    file = FIXTURES / "libreoffice.xlsx"
    found, _ = labelled(file, field="NAME", label="day")
    assert [item for item, _ in found] == ["Smith, Ann", "two\nlines", "Zoë", "1984"]
    assert found[0][1] == "2026-05-01"
    assert items(file, field="name", where="id=3") == ["Zoë"]
    with pytest.raises(InputError, match="--field: id, name, day"):
        items(file)


def test_each_visible_sheet_with_the_column_is_read():
    book = openpyxl.Workbook()
    for title, header in ("a", "name"), ("notes", "note"), ("b", "Name"), ("hidden", "name"):
        sheet = book.create_sheet(title)
        for row in [header], [f"in {title}"]:
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.save(Path("a.xlsx"))
    found, notes = labelled("a.xlsx", field="name")
    assert [item for item, _ in found] == ["in a", "in b"] and "a.xlsx/notes" in notes
    assert items("a.xlsx", field=1)[:2] == ["name", "in a"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.rtf", r"{\rtf1 a \deleted no\deleted0 b {\v no}\v no\plain c\par d}", "a b c\nd\n"),
        ("a.rtf", r"{\rtf1{\fonttbl{\f0 A;}{\f1\fcharset204 B;}}\f0 caf\'e9 \f1\'e4}", "café д\n"),
        ("a.rtf", r"{\rtf1\ansicpg1251{\fonttbl{\f0\fcharset1 A;}}\f0\'e4\'e0}", "да\n"),
        ("a.html", "<p hidden>no<div>one</div><h1>two</h1>", "one\ntwo\n"),
        ("a.html", '<p epub:type="frontmatter titlepage">no</p><p>one', "one\n"),
        ("a.html", '<!-- <meta charset="cp1251"> --><p>café', "café\n"),
    ],
)
def test_what_is_hidden_ends_where_it_should_and_letters_stay_right(name, content, expected):
    make({name: content})
    assert text(name) == expected
