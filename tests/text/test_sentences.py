import pytest
from hypothesis import given
from hypothesis import strategies as st

from textkin.text.sentences import split_sentences

# A bar marks each place to cut.
CASES = [
    "It rained. |We stayed in! |Did you? |No.",
    '"Come in," said Mr. Hale. |"Is Dr. J. R. Moss here?" |"He is!" cried Ann. |She left.',
    "“Stop.” |He did not. |(Nobody does.) |Then he did.",
    "It costs $3.50 at example.com today. |Version 2.1.4 is out.",
    "See Fig. 3 and No. 5, e.g. Table 2. |He said no. |Then he left.",
    "The U.S. Army left at 5 p.m. on Monday. |It went to the U.K. |The rest stayed.",
    "Acme Inc. Chairman Lee sells pens, ink, etc. |They are cheap.",
    "Nor did I. |Tom did. |I can't. |Bob can.",
    "Well... perhaps. |Wait... |Who is it?! |Me.",
    "1. Open the lid. |2. Pour it in. |We had 12. |Now we have 3.",
    "it rained . |we stayed in . |mr. hale left .",
    "今天下雨。|我们没出门！|你呢？|我也是；他不是。",
    "他说：“快走。”|我没动。|“为什么？！”|她问。",
    '他走了。|"别走。"|她说。|"好。"',
    "我读了《你好吗？》这本书。|他发出“啊！”的一声。|的确很响。",
    "他问：“谁？”。|没人回答。",
    "增长了3.5%。|真的吗?|是的!|我用iPhone. |它很好.|对……也许吧。",
    "It works. |它能用。|So it does!|真好。",
]


@pytest.mark.parametrize("marked", CASES)
def test_sentences_end_where_a_reader_would_end_them(marked):
    assert split_sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_a_line_ends_a_sentence_unless_it_was_wrapped():
    text = (
        "CHAPTER ONE\r\n"
        "The harbour was empty when the last of the boats came in, and old\n"
        "Tom walked down to the quay to meet Mr.\n"
        "Hale. Nobody else had the heart to come\n"
        "with him.\n"
        "A list\n"
        "of things\n\n"
        "港口空无一人，最后一条船回来的时候，老汤姆独自一个人走到码头上去迎\n"
        "接他。别人都没来。"
    )
    assert split_sentences(text) == [
        "CHAPTER ONE",
        "The harbour was empty when the last of the boats came in, and old Tom walked down to the quay "
        "to meet Mr. Hale.",
        "Nobody else had the heart to come with him.",
        "A list",
        "of things",
        "港口空无一人，最后一条船回来的时候，老汤姆独自一个人走到码头上去迎接他。",
        "别人都没来。",
    ]


@given(st.text(st.sampled_from([*'.!?。！…"”“) \n\tAaI1的好,', "\x85", "\ud800"])) | st.text())
def test_only_white_space_is_lost(text):
    sentences = split_sentences(text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
