import json
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from im_service.cli.main import cli
from pipelines.errors import ReplydeskError
from tests.stand_ins.services import OpenAIServer

THINGS = [
    "kettle",
    "toaster",
    "blender",
    "skillet",
    "teapot",
    "apron",
    "towel",
    "knife",
    "mug",
    "lamp",
    "rug",
    "vase",
]
STRICT = "stages:\n  answer_gate: {threshold: 1}  # ours\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for model in ("EMBEDDING", "RERANK"):
        monkeypatch.setenv(f"REPLYDESK_{model}_MODEL", "")
    similar = "clean my {0}|{0} cleaning tips|best way to clean the {0}|washing a {0}"
    (tmp_path / "docs").mkdir()
    rows = [f"How do I clean the {thing}?,Wipe the {thing}.,{similar.format(thing)}\n" for thing in THINGS]
    (tmp_path / "docs/faq.csv").write_text("question,answer,similar questions\n" + "".join(rows))
    cases = [f"<b>clean {thing},docs/faq.csv#How do I clean the {thing}?,,\n" for thing in THINGS]
    cases += ["mug cleaning,,wipe the MUG,\n", "Who won the match?,,,yes\n"]
    (tmp_path / "cases.csv").write_text("question,entry,phrase,must not answer\n" + "".join(cases))
    (tmp_path / "keyword.yaml").write_text("extends: keyword\n")
    (tmp_path / "strict.yaml").write_text(f"extends: keyword\n{STRICT}")

    def run(*arguments, status=0):
        result = CliRunner().invoke(cli, [*arguments, "--json"], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    run("pipeline", "publish", "keyword.yaml")
    run("import", "docs")
    return run


def test_the_same_cases_score_alike_on_the_tenant_on_documents_and_on_an_export(run):
    run("cases", "import", "cases.csv")
    run("cases", "export", "exported")

    results = [
        run("eval"),
        run("eval", "cases.csv", "--knowledge", "docs", "--data", "empty", "--pipeline", "keyword.yaml"),
        run("eval", "exported", "--data", "empty"),
    ]

    for result in results:
        assert (
            result["queries"],
            result["hit@1"],
            result["answered_rightly"],
            result["unanswerable_answered"],
        ) == (13, 1, 1, 0)
    assert "keyword" in results[0]["stage_ms"]


def test_against_exits_1_on_a_regression_and_writes_the_reports(run, tmp_path):
    run("eval", "cases.csv", "--save", "good.json")
    assert run("eval", "cases.csv", "--against", "good.json")["regression"] is False

    reports = ("--junit", "r.xml", "--html", "r.html")
    worse = run(
        "eval", "cases.csv", "--pipeline", "strict.yaml", "--against", "good.json", *reports, status=1
    )

    live = run("eval", "cases.csv", "--pipeline", "strict.yaml", "--against", "keyword.yaml", status=1)
    assert worse["comparison"] == live["comparison"]
    assert len(worse["comparison"]["worse"]) == 13
    failed = [test.get("name") for test in ElementTree.parse(tmp_path / "r.xml").getroot() if len(test)]
    page = (tmp_path / "r.html").read_text()
    assert (
        failed == ["answered_rightly"]
        and "&lt;b&gt;clean" in page
        and "http" not in page.replace("http-equiv", "")
    )


def test_an_ablation_scores_the_pipeline_without_each_stage_that_it_can_lose(run):
    ablation = run("eval", "cases.csv", "--pipeline", "strict.yaml", "--ablate")["ablation"]

    assert (
        "keyword" not in ablation
        and len(ablation["answer_gate"]["better"]) == 13
        and not ablation["review"]["better"]
    )


def test_publishing_refuses_a_regression_unless_forced(run):
    run("cases", "import", "cases.csv")

    with pytest.raises(ReplydeskError, match=r"get worse \(answered_rightly 1.000 -> 0.000\)"):
        run("pipeline", "publish", "strict.yaml")

    assert run("pipeline", "publish", "strict.yaml", "--force") == {"version": 2, "changed": True}


def test_tune_mends_a_bad_threshold_from_similar_questions_and_leaves_a_good_one(run, tmp_path):
    tuned = run("tune", "--pipeline", "strict.yaml", "--max-wrong", "0.1")

    text = (tmp_path / "tuned.yaml").read_text()
    assert tuned["changes"]["answer_gate.threshold"] < 1 and "not tuned on" in text and "# ours" in text
    assert run("eval", "cases.csv", "--pipeline", "tuned.yaml")["answered_rightly"] > 0.5
    again = run("tune", "--pipeline", "tuned.yaml", "--out", "again.yaml")
    assert again["changed"] is False and not (tmp_path / "again.yaml").exists()


def test_the_judge_counts_failures_apart_and_remembers_its_verdicts(run, tmp_path):
    def verdict(body):
        return (
            "No idea."
            if "kettle" in json.loads(body["messages"][1]["content"])["question"]
            else '{"faithfulness": 0, "relevance": 4}'
        )

    with OpenAIServer(verdict) as model:
        judged = {
            "extends": "keyword",
            "stages": {"generate": False},
            "connections": {"chat": {"url": model.url, "model": "m"}},
        }
        (tmp_path / "judged.yaml").write_text(json.dumps(judged))
        for _ in range(2):
            result = run("eval", "cases.csv", "--pipeline", "judged.yaml", "--judge")

    assert (result["faithfulness"], result["relevance"], result["judge_failures"], len(model.requests)) == (
        0,
        4,
        1,
        14,
    )


@pytest.mark.skipif(not find_spec("ragas"), reason="needs the extra: uv sync --extra ragas")
def test_ragas_runs_on_the_pipelines_own_connections(run, tmp_path):
    def reply(body):
        form, statement = body["messages"][0]["content"], {"statement": "s", "reason": "r"}
        replies = {
            "attributed": {"classifications": [statement | {"attributed": 0}]},
            "noncommittal": {"question": "clean kettle", "noncommittal": 0},
            "NLIStatement": {"statements": [statement | {"verdict": 1}, statement | {"verdict": 0}]},
            "verdict": {"reason": "r", "verdict": 1},
            "statements": {"statements": ["one", "two"]},
        }
        return json.dumps(next(value for word, value in replies.items() if word in form))

    with OpenAIServer(reply, dimensions=256) as model:
        both = {kind: {"url": model.url, "model": "m"} for kind in ("chat", "embedding")}
        (tmp_path / "remote.yaml").write_text(
            json.dumps({"stages": {"generate": False, "answer_gate": False}, "connections": both})
        )
        (tmp_path / "one.csv").write_text("question,phrase\nclean kettle,Wipe the kettle\n")
        result = run("eval", "one.csv", "--pipeline", "remote.yaml", "--ragas")

    figures = {name.removeprefix("ragas_"): value for name, value in result.items() if "ragas" in name}
    assert figures == {
        "faithfulness": 0.5,
        "answer_relevancy": 1,
        "context_precision": 1,
        "context_recall": 0,
        "failures": 0,
    }
