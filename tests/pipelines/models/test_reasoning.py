from hypothesis import given
from hypothesis import strategies as st

from pipelines.models.reasoning import ReasoningFilter

words = st.lists(st.sampled_from(["a", " ", "<2", "<b>", "think", "保修", "<thin>", ">"])).map("".join)


def filtered(text, cuts):
    reply, shown = ReasoningFilter(), []
    cuts = sorted(cut % (len(text) + 1) for cut in cuts)
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        reply.feed(text[start:end])
        shown.append(reply.visible)
    return shown


@given(before=words, thought=words, after=words, cuts=st.lists(st.integers(0, 200)))
def test_reasoning_never_shows_wherever_the_stream_is_cut(before, thought, after, cuts):
    shown = filtered(f"{before}<think>{thought}</THINK>{after}", cuts)
    assert shown[-1] == before + after
    assert all(shown[-1].startswith(so_far) for so_far in shown)


@given(thought=words, after=words, cuts=st.lists(st.integers(0, 200)))
def test_all_before_an_unopened_closing_tag_is_reasoning(thought, after, cuts):
    assert filtered(f"{thought}</think>{after}", cuts)[-1] == after
