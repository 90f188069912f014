import gzip

import pytest

from textkin.files.encoding import decode, read_text
from textkin.support.errors import TextkinError


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "gbk", "gb18030", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_simplified_chinese_in_any_encoding(read, encoding):
    assert read("编号,名称\r\n001,北京烤鸭\r\n".encode(encoding)) == {"编号": ["001"], "名称": ["北京烤鸭"]}


@pytest.mark.parametrize(("encoding", "name"), [("big5", "Big5"), ("gbk", "GBK")])
def test_traditional_chinese_in_either_encoding(read, said, encoding, name):
    assert read("編號,名稱\n001,北京烤鴨\n".encode(encoding)) == {"編號": ["001"], "名稱": ["北京烤鴨"]}
    assert f"as {name}" in said.notes


@pytest.mark.parametrize(
    "text",
    [
        "Müller GmbH",
        "20°C",
        "Ängel",
        "ASSOCIAÇÃO",
        "PÄÄOMA",
        "Café Noël",
        "São João informações",
        "“quoted” – €5",
        "Société Générale",
        "£5",
    ],
)
def test_western_text_is_not_taken_for_chinese(text):
    assert decode(f"name\n{text}\n".encode("cp1252"), "f") == f"name\n{text}\n"


@pytest.mark.parametrize(
    ("encoding", "last"), [("cp1252", "Zürich"), ("gbk", "北京烤鸭"), ("big5", "台北車站")]
)
def test_first_odd_byte_far_in(encoding, last):
    text = "plain row\n" * 100_000 + last
    assert decode(text.encode(encoding), "f") == text


def test_euro_sign_of_chinese_windows():
    assert decode("价格五".encode("gbk") + b"\x80", "f") == "价格五€"


def test_too_little_chinese_to_be_sure_is_said(said):
    decode("瑞溪".encode("big5"), "f")
    assert "Big5" in said.warnings
    assert "--encoding" in said.warnings


def test_damaged_utf8_names_the_line():
    with pytest.raises(TextkinError, match="mostly UTF-8, but line 3"):
        decode("北京烤鸭店\n上海小笼包\n".encode() + b"caf\xe9\n", "f")


@pytest.mark.parametrize(
    ("text", "encoding"), [("Привет, как дела", "cp1251"), ("こんにちは世界", "shift_jis")]
)
def test_other_encodings_are_refused_until_named(text, encoding):
    with pytest.raises(TextkinError, match="--encoding"):
        decode(text.encode(encoding), "f")
    assert decode(text.encode(encoding), "f", encoding) == text


def test_wrong_or_unknown_encoding():
    with pytest.raises(TextkinError, match="Line 2 of f is not valid utf-8"):
        decode(b"a\n\xff", "f", "utf-8")
    with pytest.raises(TextkinError, match="no encoding 'utf-9'"):
        decode(b"a", "f", "utf-9")


def test_binary_is_refused_but_a_stray_nul_is_not():
    with pytest.raises(TextkinError, match="does not look like text"):
        decode(bytes(range(256)) * 4, "f")
    assert decode(b"name\nAcme Ltd\0\nBeta", "f") == "name\nAcme Ltd\0\nBeta"


def test_read_text_unpacks_and_detects(tmp_path):
    (tmp_path / "words.txt.gz").write_bytes(gzip.compress("的\n我们\n".encode("gbk")))
    assert read_text(tmp_path / "words.txt.gz") == "的\n我们\n"
