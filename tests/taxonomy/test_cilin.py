import gzip
from math import cos, log, radians

import pytest

import textkin

LINES = [
    "Aa01A01= 医生 大夫",
    "Aa01A02# 护士 药师　",
    "Aa01A03@ 兽医",
    "Aa01B01= 教师 老师",
    "Aa02A01= 学生",
    "Ab01A01= 孩子 儿童",
    "Ba01A01= 自行车 单车 大夫车",
    "Ba01A02= 老师",
]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "词林.txt").write_bytes("\r\n".join([*LINES, ""]).encode("gbk"))
    return tmp_path / "词林.txt"


def information(words):
    return 1 - log(words + 1) / log(15)


@pytest.mark.parametrize(
    ("a", "b", "measure", "expected"),
    [
        ("医生", "大夫", "tian", 1),
        ("醫生", "大夫", "tian", 1),
        ("护士", "药师", "tian", 0.5),
        ("医生", "兽医", "tian", 0.96 * cos(radians(3)) * 2 / 3),
        ("医生", "教师", "tian", 0.9 * cos(radians(2))),
        ("医生", "学生", "tian", 0.8 * cos(radians(2))),
        ("医生", "孩子", "tian", 0.65 * cos(radians(2))),
        ("医生", "单车", "tian", 0.1),
        ("老师", "单车", "tian", 0.96 * cos(radians(2))),
        ("大夫车", "自行车", "tian", 1),
        ("医生", "doctor", "tian", 0),
        ("医生", "大夫", "ic", 1),
        ("护士", "药师", "ic", 1 + information(2) - information(1)),
        ("医生", "学生", "ic", 1 + information(8) - (information(2) + information(1)) / 2),
        ("医生", "单车", "ic", 1 - (information(2) + information(3)) / 2),
    ],
)
def test_word_values(path, a, b, measure, expected):
    method = textkin.load("cilin", path=path, measure=measure)
    assert method.score([a, b], [b, a]) == pytest.approx([expected] * 2, abs=1e-6)


def test_sentences_with_synonyms_are_the_same_and_english_matches_exactly(path):
    method = textkin.load("cilin", path=path)
    same, other, english = method.score(
        ["医生的自行车", "医生的自行车", "red kettle"], ["大夫的单车", "孩子的雨伞", "red mug"]
    )
    assert same == 1
    assert 0 < other < 0.3
    assert 0.2 < english < 0.7


def test_a_gzipped_table_and_class_headings_read_as_the_original(tmp_path):
    rows = ["code\trelation\twords", "A 人", "Aa01 人民", *(f"{x[:7]}\t{x[7]}\t{x[9:]}" for x in LINES)]
    (tmp_path / "cilin.tsv.gz").write_bytes(gzip.compress("\n".join(rows).encode()))
    assert textkin.compare("护士", "药师", f"cilin:path={tmp_path / 'cilin.tsv.gz'}").score == 0.5


def test_a_saved_model_does_not_need_the_file(path, tmp_path):
    textkin.load("cilin", path=path).fit(["医生"]).save(tmp_path / "model")
    path.unlink()
    assert textkin.compare("医生", "大夫", tmp_path / "model").score == 1


@pytest.mark.parametrize(
    ("content", "message"), [("Aa01A01= 人\n人,士\n", "Line 2 of"), ("\n", "lists no words")]
)
def test_another_file_is_refused(path, content, message):
    path.write_text(content, encoding="utf-8")
    with pytest.raises(textkin.TextkinError, match=message):
        textkin.compare("医生", "大夫", textkin.load("cilin", path=path))


def test_without_the_file_the_error_says_how_to_get_it():
    with pytest.raises(textkin.TextkinError, match=r"HIT-SCIR.*cilin:path="):
        textkin.compare("医生", "大夫", "cilin")
