import pytest
from pydantic import ValidationError

from pipelines.components.generate import Generate
from pipelines.errors import ReplydeskError
from pipelines.generation.prompts import built_in, render

LOOP = "{% for source in sources %}"


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("{{ qestion }}", "did you mean 'question'"),
        ("Hello\n{% if %}", "line 2"),
        ("{{ 'a' * 999999999 }}", "may use only"),
        ("{{ 9 ** 9 ** 9 }}", "may use only"),
        ("{{ question.center(999999999) }}", "may use only"),
        ("{% include 'settings.yaml' %}", "may use only"),
        ("{% set question = question ~ question %}", "may use only"),
        ("{{ question | center(999999999) }}", "the filters are"),
        ("{% for letter in question %}{% endfor %}", "can only go over"),
        ("{% for history in sources %}{% endfor %}", "name of its own"),
        ("{% for history, b in sources %}{% endfor %}", "name of its own"),
        (LOOP * 3 + "{% endfor %}" * 3, "at most 2 deep"),
        ("{{ question.__class__ }}", "unsafe"),
        (LOOP + "{{ source.txt }}{% endfor %}", "txt"),
        ("{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}", "nested too deeply"),
        ("x" * 10_001, "at most 10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_prompt_that_could_fail_or_run_away_is_refused_at_load(prompt, reason):
    with pytest.raises(ValidationError, match=reason):
        Generate(prompt=prompt)


def test_retrieved_text_cannot_be_put_in_the_system_prompt():
    with pytest.raises(ValidationError, match="no variable 'context'"):
        Generate(system_prompt="{{ context }}")


def test_the_built_in_prompts_keep_the_same_rules():
    assert Generate(system_prompt=built_in("system"), prompt=built_in("answer")).prompt


def test_output_is_limited():
    with pytest.raises(ReplydeskError, match="more than 100,000"):
        render("{{ question }}" * 200, {"question": "x" * 1000})
