import json

import pytest
from click.testing import CliRunner

from im_service.cli.main import cli
from pipelines.errors import ReplydeskError

QUESTION = "Can I get an invoice?"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPLYDESK_EMBEDDING_MODEL", "")
    monkeypatch.setenv("REPLYDESK_RERANK_MODEL", "")

    def run(*arguments, stdin=None):
        result = CliRunner().invoke(cli, arguments, input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return write


@pytest.fixture
def imported(run, write):
    run(
        "import",
        write("faq.csv", f"question,answer\n{QUESTION},Invoices are sent by email.\nHours?,Nine to five.\n"),
    )


def test_search_and_ask(run, imported):
    found = run("search", QUESTION, "--json")
    assert list(found) == ["hits", "confidence", "answerable"]
    assert list(found["hits"][0]) == ["id", "title", "text", "score"]
    assert (found["hits"][0]["title"], found["answerable"]) == (QUESTION, True)
    assert not any(run("search", query, "--json")["answerable"] for query in ("zebra origami", "hello"))

    asked = run("ask", QUESTION, "--json")
    assert list(asked) == ["outcome", "answer", "citations", "trace"]
    assert (asked["outcome"], asked["answer"]) == ("answer", "Invoices are sent by email.")
    assert asked["citations"][0]["id"] == found["hits"][0]["id"]
    assert all({"stage", "ms"} <= line.keys() for line in asked["trace"])
    assert f"#{found['hits'][0]['id']} {QUESTION}" in run("ask", QUESTION).partition("keyword")[2]


def test_a_file_is_tried_with_its_secret_and_not_published(run, write, imported, chat, with_chat):
    file = write("p.yaml", "\ufeff" + with_chat.replace("model: m", "model: m, secret: main"))
    with pytest.raises(ReplydeskError, match="secret set main"):
        run("ask", QUESTION, "--pipeline", file)
    run("secret", "set", "main", "--url", chat.url, stdin="sk-1\n")
    assert "sk-1" not in run("secret", "list")
    assert run("search", QUESTION, "--pipeline", file, "--json")["answerable"]
    assert run("ask", QUESTION, "--pipeline", file, "--json")["answer"] == "Invoices come by email."
    assert [request.headers["Authorization"] for request in chat.requests] == ["Bearer sk-1"]
    assert run("pipeline", "history", "--json")["live"] == 0


def test_from_check_to_rollback(run, write, tmp_path):
    file = write("p.yaml", "extends: default\nstages:\n  dense: false\n")
    assert "dense" not in run("pipeline", "check", file, "--json")["stages"]
    rendered = write("whole.yaml", run("pipeline", "render", file))
    assert run("pipeline", "diff", file, rendered, "--json")["same"]
    assert "keyword -- hits --> fusion" in run("pipeline", "draw", file)
    assert "stages" in json.dumps(run("pipeline", "schema", "--json"))
    assert not (tmp_path / "data").exists()

    assert "-  dense:" in run("pipeline", "diff", file)
    assert run("pipeline", "publish", file, "--json") == {"version": 1, "changed": True}
    assert run("pipeline", "publish", file, "--json") == {"version": 1, "changed": False}
    assert run("pipeline", "rollback", "--json") == {"version": 2, "changed": True}
    assert run("pipeline", "diff", "default", "--json")["same"]
    assert "dense: false" in run("pipeline", "show", "1")
    assert [each["number"] for each in run("pipeline", "history", "--json")["versions"]] == [2, 1, 0]


def test_mistakes_are_named(run, write):
    file = write("p.yaml", "extends: default\nstages:\n  hide: true\n")
    for command in (["pipeline", "check"], ["pipeline", "publish"], ["ask", "hi", "--pipeline"]):
        with pytest.raises(ReplydeskError, match=r"p\.yaml, line 3: .*did you mean `hyde`"):
            run(*command, file)
    with pytest.raises(ReplydeskError, match="nothing to roll back"):
        run("pipeline", "rollback")
