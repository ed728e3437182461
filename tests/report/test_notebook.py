from html.parser import HTMLParser

import pytest

import speechada


def test_a_notebook_gets_the_whole_report_in_one_sandboxed_frame(tmp_path):
    with pytest.raises(speechada.InputError, match="Name a finished run"):
        speechada.show(tmp_path)
    page = '<p title="ŋ">a &amp; b</p></iframe><script>alert(1)</script>'
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    assert speechada.show(tmp_path / "report.html") == speechada.show(tmp_path)
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.feed(speechada.show(tmp_path)._repr_html_())
    ((name, attributes),) = tags
    assert (name, attributes["sandbox"], attributes["srcdoc"]) == ("iframe", None, page)
