import asyncio
import json
import re
import sys
from pathlib import Path

import pytest
from haystack import Pipeline
from hypothesis import given
from hypothesis import strategies as st

from pipelines.engine import Engine
from pipelines.entry import Entry
from pipelines.errors import ReplydeskError
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.loading import load_document
from pipelines.loading.presets import preset_names
from pipelines.loading.registry import STAGES
from pipelines.sources import Sources

QUESTION = "Can I get an invoice?"
INDEX = KnowledgeIndex(None)
INDEX.apply(entries=[Entry(id="1", title=QUESTION, text="Invoices come by email.", tags=("billing",))])


def load(text, **options):
    return load_document(text, file_name="shop.yaml", **options)


def answer(document):
    return asyncio.run(Engine(document).answer(QUESTION, Sources(index=INDEX)))


@given(st.sampled_from(preset_names()), st.fixed_dictionaries(dict.fromkeys(STAGES, st.booleans())))
def test_every_combination_of_switches_runs_or_is_refused_with_the_reason(preset, switches):
    try:
        document = load(json.dumps({"extends": preset, "stages": switches}))
    except ReplydeskError as error:
        assert re.match(r"shop.yaml.*(both off|`fusion` off|only `generate`)", str(error))
        return

    reply = answer(document)

    assert reply.text == "Invoices come by email."
    assert sorted(line["stage"] for line in reply.trace) == sorted(s for s, on in switches.items() if on)
    assert not [line for line in reply.trace if "error" in line]


@pytest.mark.parametrize("preset", preset_names())
def test_a_rendered_preset_is_plain_haystack_and_loads_as_a_whole_graph(preset):
    document = load(f"extends: {preset}")

    stock = Pipeline.loads(document.render(), allowed_modules=["pipelines.components"])

    assert set(stock.graph.edges) == set(document.pipeline.graph.edges)
    assert load(document.render()).stages == document.stages


@pytest.mark.parametrize(
    ("text", "line", "hint"),
    [
        ("stages:\n  hyde: true\n  rerenk: false", 3, "rerank"),
        ("stages:\n  rerank:\n    topk: 3", 3, "top_k"),
        ("stages:\n  rerank: {top_k: 0}", 2, "greater than"),
        ("deadline: 5\nextends: defualt", 2, "default"),
        ("stage: {}", 1, "stages"),
        ("stages:\n  hyde: true\n hyde: false", 3, ""),
    ],
)
def test_a_mistake_names_the_file_the_line_and_the_nearest_name(text, line, hint):
    with pytest.raises(ReplydeskError, match=rf"shop.yaml\D+{line}\b.*{hint}"):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        "components: {a: {type: haystack.components.converters.txt.TextFileToDocument}}",
        "components: {a: {type: os.system}}",
        "stages: {generate: {instructions: {type: env_var, env_vars: [HOME]}}}",
        "stages: {generate: {prompt: '{{ question.__class__.__mro__ }}'}}",
        "stages: !!python/object/apply:os.getcwd []",
    ],
)
def test_a_pipeline_file_reaches_no_code_file_or_secret(text):
    with pytest.raises(ReplydeskError, match=r"shop.yaml"):
        load(text)


def test_the_manuals_own_component_loads_only_once_it_is_listed(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/pipelines.md").read_text(encoding="utf-8")
    section = manual[manual.index("## Your own component") :]
    code, _, graph = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:3]
    (tmp_path / "shop_stages.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "shop_stages", raising=False)

    with pytest.raises(ReplydeskError, match="allowed component type"):
        load(graph)
    listed = {"extra_components": ["shop_stages.WithoutTag"]}

    assert answer(load(graph, **listed)).outcome == "answer"
    assert answer(load(graph.replace("internal", "billing"), **listed)).outcome == "no_answer"
