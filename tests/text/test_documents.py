"""The fixtures were written by pandoc and LibreOffice, from the model-written plain.txt.

LibreOffice wrote revised.* from a model-written document in which all that is unseen says NO.
"""

import pytest

from charrnn import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.formats import html_parsing
from tests.helpers import ROOT
from tests.text.helpers import items, make, text, zipped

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
        ("a.rtf", "{\\rtf1 half a sent", "cut short"),
        ("a.rtf", "{" * 100_000, "cut short"),
        ("a.rtf", "{\\rtf1\\u9999999999 }", "is damaged"),
        ("a.html", "<div>" * 100_000 + "<script>no</script>", "over 512 deep"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_read_gets_its_cause(name, data, message):
    make({name: data})
    with pytest.raises(InputError, match=message):
        items(name, lines=True)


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


@pytest.mark.parametrize("ending", ["docx", "rtf"])
def test_a_revised_document_gives_what_its_reader_sees(ending):
    assert text(FIXTURES / f"revised.{ending}").splitlines() == [
        *("The keeper lit the lamp.", "Маяк, 灯台, φάρος, café 😊", "She rowed home."),
        *("In the box.", "Before the box and after it.", "A link and", "a second line."),
        *("東京へ", "Left cell", "Right cell", "The end."),
    ]


def paragraph(runs, mark=""):
    return f"<w:p><w:pPr><w:rPr>{mark}</w:rPr></w:pPr>{runs}</w:p>"


@pytest.mark.parametrize("mark", ["<w:del/>", "<w:moveFrom/>", "<w:vanish/>"])
def test_a_paragraph_whose_mark_is_gone_runs_on_into_the_next(mark):
    gone = paragraph(f"<w:del>{run('no')}</w:del>", mark)
    body = paragraph(run("a")) + gone + paragraph(run("b"), mark) + paragraph(run("c"))
    assert items(word(body + paragraph(run("d"), mark)), split="paragraphs") == ["a", "bc", "d"]


def test_words_emoji_is_read_once():
    choice = '<mc:Choice><w16se:symEx w16se:char="1F30A"/></mc:Choice>'
    emoji = f"<w:r>{choice}<mc:Fallback><w:t>🌊</w:t></mc:Fallback></w:r>"
    assert text(word(paragraph(run("tide") + emoji))) == "tide🌊\n"


PAGES = {
    "<nav><ul><li>no</span><li>no</ul></nav>one": "one",
    "<nav><div>no</nav>one": "one",
    "<div role=navigation>no</div>one": "one",
    '<p style="color: red; DISPLAY:\tNone">no<p>one': "one",
    '<div hidden="until-found">one</div><div hidden="hidden">no</div>': "one",
    '<body style="display: none">one': "one",
    "<head><noscript><img>no</noscript></head>one": "one",
    "<table><tr hidden><td>no<tr><td>one<td>two</table>": "one\ntwo",
    "<p>one</body></html><p>two": "one\ntwo",
    "<p><b hidden>no<p>no</b>one": "one",
    "<video>no</video><noframes><p>no</noframes>one": "one",
    "<!-- <p>no --><script>'<p>no'</script><a title='<p>no'>one</a><p>two": "one\ntwo",
    "<div hidden title='\"'><p>no<p>no</div><pre>a  b<div>c  d</div></pre>": "a  b\nc  d",
    "<div>" * 2000 + "<p>one<p>two": "one\ntwo",
}
FONTS = r"\deff0{\fonttbl{\f0\fcharset0 A;}{\f1\fcharset204 B;}{\f2\fcharset128 C;}}"
RICH_TEXTS = {
    FONTS + r"\f2\'83A\'83\\\'83\{": "アソボ",
    FONTS + r"\f1\'e4\plain\'e9": "дé",
    r"one\v no {\b no}\par no\v0 \par two": "one\ntwo",
    r"one\par{\deleted no}\par\par two": "one\n\ntwo",
    r"\u-10180?\u-8438?{\uc2\u28783\'93\'94}\u233 e!": "🌊灯é!",
    r"one{\pict\bin3 }{{}{\*\new no}{\*}\b two": "onetwo",
    "\\uc0 one\\u8232 two\\\nthree": "one\ntwo\nthree",
}


@pytest.fixture(params=[False, True], ids=["whole", "in pieces"])
def any_chunks(request, monkeypatch):
    if request.param:
        chunks = Source.chunks
        monkeypatch.setattr(Source, "chunks", lambda source, size=3: chunks(source, size))
        monkeypatch.setattr(html_parsing, "PIECE_CHARS", 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page[:30])
def test_tags_open_and_close_as_in_a_browser(page, any_chunks):
    make({"a.html": page})
    assert text("a.html") == PAGES[page] + "\n"


@pytest.mark.parametrize("body", RICH_TEXTS)
def test_rich_text_keeps_its_state_by_group(body, any_chunks):
    make({"a.rtf": f"{{\\rtf1 {body}}}"})
    assert text("a.rtf") == RICH_TEXTS[body] + "\n"


def test_unescaped_letters_of_rich_text_are_utf_8_whatever_its_code_page():
    make(
        {"a.rtf": "{\\rtf1\\ansicpg1252 да}", "b.rtf": "{\\rtf1\\ansicpg1251 да}".encode("cp1251")}
    )
    assert text("a.rtf") == text("b.rtf", encoding="cp1251") == "да\n"
    with pytest.raises(InputError, match="--encoding"):
        text("b.rtf")


@pytest.mark.parametrize(
    ("start", "data", "expected"),
    [
        ("<meta charset=gb2312>", "镕😀".encode("gb18030"), "镕😀"),
        ("<meta charset=big5>", b"\xa3\xe1", "€"),
        ("<meta charset=euc-jp>", b"\xad\xa1", "①"),
        ("<meta charset=iso-8859-1>", b"\x93\xe9", "“é"),
        ("<meta charset=utf-16>", "é".encode(), "é"),
        ("<meta charset=unheard-of>", "é".encode(), "é"),
        ("\ufeff<meta charset=cp1251>", "é".encode(), "é"),
        ('<?xml version="1.0" encoding="cp1251"?>', b"\xe4\xe0", "да"),
    ],
)
def test_a_page_is_read_in_the_webs_encoding_of_that_name(start, data, expected):
    make({"a.html": start.encode() + data})
    assert text("a.html") == expected + "\n"


def test_a_page_that_misnames_its_encoding_needs_the_flag():
    make({"a.html": "<meta charset=euc-jp>\n<p>灯台".encode("cp932")})
    with pytest.raises(InputError, match=r"(?s)not EUC-JP text \(line 2\).*--encoding"):
        text("a.html")
    assert text("a.html", encoding="cp932") == "灯台\n"


def book(chapter):
    index = '<p><item id="a" href="a.html"/><itemref idref="a"/></p>'
    parts = {"META-INF/container.xml": '<c><rootfile full-path="i.opf"/></c>', "i.opf": index}
    make({"a.epub": zipped(parts | {"a.html": chapter})})
    return "a.epub"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_chapter_is_xml_whatever_it_or_the_flag_says(encoding):
    head = '<head><meta charset="cp1251"/><title/><script src="a.js"/></head>'
    file = book(f"{head}<p>café&nbsp;one<br/>two</p>".encode(encoding))
    assert text(file) == text(file, encoding="cp1252") == "café one\ntwo\n"


@pytest.mark.parametrize("number", ["", "12", "xiv", "[Pg 12]", "Page 12", "第12页"])
def test_a_page_break_takes_away_only_its_number(number):
    marker = f'<span role="doc-pagebreak">{number}</span><span epub:type="pagebreak"/>'
    chapter = f'<p epub:type="pagebreak">She was 12.</p><p>one{marker} two</p>'
    assert text(book(chapter)) == "She was 12.\none two\n"
