import json

import pytest

import textkin


def test_lda_lists_each_theme_without_the_common_word(corpus, themes):
    found = textkin.load("lda:topics=3").fit(corpus).topics(8)
    assert sorted(sorted(topic.words) for topic in found) == sorted(map(sorted, themes))
    assert [topic.share for topic in found] == sorted((topic.share for topic in found), reverse=True)
    assert sum(topic.share for topic in found) == pytest.approx(1)


@pytest.mark.parametrize("spec", ["lda:topics=3", "lsa:dimensions=3", "lsa:dimensions=3,unit=word"])
def test_a_saved_model_lists_the_same_topics(corpus, tmp_path, spec):
    method = textkin.load(spec).fit(corpus)
    method.save(tmp_path / "model")
    assert textkin.load(tmp_path / "model").topics(4) == method.topics(4)
    assert [len(topic.words) for topic in method.topics(4)] == [4] * 3


def test_an_unfitted_model_has_no_topics():
    with pytest.raises(textkin.TextkinError, match="Call fit"):
        textkin.load("lsa").topics()


def test_the_command_takes_a_corpus_or_a_model(cli, tmp_path, corpus, themes):
    (tmp_path / "texts.txt").write_text("\n".join(corpus), encoding="utf-8")
    listed = json.loads(cli("topics", "texts.txt", "-m", "lda:topics=3", "--words", 8, "--json").stdout)
    assert sorted(sorted(topic["words"]) for topic in listed) == sorted(map(sorted, themes))
    textkin.load("lsa:dimensions=3").fit(corpus).save(tmp_path / "model")
    lines = cli("topics", "model").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["topic", "1", "2", "3"]
    assert "Leave out --method" in cli("topics", "model", "-m", "lda", status=2).stderr
    assert "tfidf has no topics" in cli("topics", "texts.txt", "-m", "tfidf", status=2).stderr
