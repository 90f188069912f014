"""The closed classes of English and Chinese words that matter in names, addresses and products."""

import re
from decimal import Decimal
from functools import cache

from textkin.kernels import alignment as role
from textkin.records.lexicon import lexicon
from textkin.text.conflicts import canonical_number
from textkin.text.lang.en import NEGATIONS, WORD_VALUES
from textkin.text.lang.zh import convert_numbers

_ROLES = {
    role.STREET: "street st road rd avenue ave lane ln drive court ct place pl way boulevard blvd close "
    "crescent terrace square highway hwy parkway 路 街 道 巷 弄 胡同",
    role.VARIANT: "pro max plus mini lite ultra air se xs xl xxl xxxl small medium large light zero diet "
    "black white red blue green yellow pink purple orange brown grey gray silver gold beige navy "
    "men mens women womens boys girls kids male female 黑 白 红 蓝 绿 黄 粉 紫 灰 棕 男 女 大号 中号 小号",
    role.DIRECTION: "north south east west northeast northwest southeast southwest northern southern eastern "
    "western upper lower left right front rear inner outer 东 南 西 北 左 右 上 下 前 后 内 外",
    role.BRANCH: "branch subsidiary division campus outlet 分行 支行 分公司 子公司 分店 分院 分校 分厂 "
    "分所 分局 营业部 办事处 校区 院区 附属 店",
    role.NEGATION: f"{' '.join(NEGATIONS)} 不 没 未 无 非 勿",
    role.TITLE: "mr mrs ms miss mx dr prof professor sir dame rev esq phd md 先生 女士 小姐",
    role.GENERATION: "jr jnr junior sr snr senior",
    role.FILLER: "the an of and for in at by with & + @ de la le du der von van please "
    "的 了 吗 呢 吧 啊 呀 和 与 及",
}
#: Words with one sense. Titles and generations also get a slot, so that two different ones clash.
_SENSES = {"jnr": "jr", "junior": "jr", "snr": "sr", "senior": "sr", "mrs": "ms", "miss": "ms", "&": "and"}
_SENSES |= {"cannot": "cant", "gray": "grey", "mens": "men", "womens": "women"}
# Funds and series are numbered further than sentences ever count in Roman numerals.
_NUMBER_WORDS = WORD_VALUES | {
    "x" * tens + ones: 10 * tens + at
    for tens in (2, 3)
    for at, ones in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"), 1)
}
_OWN_SLOTS = {"jr": "generation", "sr": "generation", "mr": "gender", "ms": "gender"}
#: The words that say what the number beside them counts: English ones before it, Chinese ones after.
_LABELS = {
    "building": "building bldg block blk tower 栋 幢 座",
    "room": "room rm flat apartment apt suite ste 室 房",
    "floor": "floor fl flr level 楼 层",
    "unit": "unit 单",
    "court": "院",
    "lane": "弄 巷",
    "phase": "phase 期",
    "class": "class cl grade series type size 类 级 型",
    "box": "box",
}
LABELS = {word: slot for slot, words in _LABELS.items() for word in words.split()}
# Each unit's dimension and its size in that dimension's base unit. pint would take 0.5 s to start.
_UNITS = {
    "mass": "mcg|ug|μg|微克 0.000001, mg|毫克 0.001, g|gr|grams?|克 1, jin|斤 500, "
    "kg|kgs|kilos?|kilograms?|公斤|千克 1000, tonne|tonnes|吨 1000000, "
    "oz|ounces? 28.349523125, lb|lbs|pounds?|磅 453.59237",
    "volume": "ml|millilit[er]{2}s?|毫升 1, cl 10, l|ltr|lit[er]{2}s?|公升|升 1000, gal|gallons? 3785.411784",
    "length": "mm|millimet[er]{2}s?|毫米 1, cm|centimet[er]{2}s?|厘米|公分 10, m|met[er]{2}s?|米 1000, "
    "km|公里|千米 1000000, inch|inches|in|英寸|寸 25.4, ft|feet|foot|英尺 304.8",
    "memory": "kb 0.001, mb 1, gb 1000, tb 1000000",
    "frequency": "hz 1, khz 1000, mhz 1000000, ghz 1000000000",
    "power": "w|watts?|瓦 1, kw|千瓦 1000",
    "voltage": "v|volts?|伏 1",
    "charge": "mah|毫安时? 1",
    "share": "%|percent 1",
    "count": "pk|packs?|pcs?|pieces?|ct|count|[片粒支瓶罐袋包盒只]装? 1",
}
_UNIT_SIZES = [
    (dimension, *entry.split()) for dimension, listed in _UNITS.items() for entry in listed.split(",")
]
_FIGURE = r"\d+(?:\.\d+)?|\.\d+"
_UNIT = "|".join(sorted((n for _, names, _ in _UNIT_SIZES for n in names.split("|")), key=len)[::-1])
# The W of "305 W 42nd St" is no unit.
_STREETS = f"{_ROLES[role.STREET]} dr av pkwy ter terr sq cres circle cir trail trl plaza plz alley aly pike"
_BEFORE_A_STREET = rf"(?: \w+){{1,3}} (?:{'|'.join(_STREETS.split())})\b"
_QUANTITY = re.compile(rf"({_FIGURE}) ?(?!w{_BEFORE_A_STREET})({_UNIT})(?![a-z0-9])")
_BEFORE_A_UNIT = re.compile(rf"\d ?(?=[^\d ])(?:{_UNIT})(?![a-z0-9])").search  # far quicker to fail
_NUMBER = re.compile(rf"(?:no)?(-?(?:{_FIGURE}))(?:st|nd|rd|th)?")
_TIMES = re.compile(r"(?<=\d)(?:([a-z]{0,2}) ?[x×] ?(?=\d)|x(?= |$))| [x×] ?(?=\d)")
_LABELLED = re.compile(r"(?<=[0-9a-z]) 号(?=[楼院栋室])楼?")
_BLOCK_AND_ROOM = re.compile(r"\b([a-z])(?=\d+\b)")
_IN_AN_ADDRESS = re.compile("[路街栋幢座厦室]").search
_NUMBER_SIGN = re.compile(r"\b(?:no|nr|number) (?=\d)|第 (?=\d)")
_EXTRA_SIZE = re.compile(r"\b(x+|extra) ?(large|small)\b")
_DIGIT = re.compile(r"\d").search
SLOTS = {name: number for number, name in enumerate([*_LABELS, *_UNITS, "generation", "gender"], 1)}


def rewrite_numbers(text: str) -> str:
    """Chinese numerals in digits, `8x20` as two numbers, and a quantity or a size as one word."""
    if not text.isascii():
        text = " ".join(convert_numbers(text).split())
    if "large" in text or "small" in text:
        text = _EXTRA_SIZE.sub(lambda found: found[1].replace("extra", "x") + found[2][0], text)
    if not _DIGIT(text):
        return text
    if "x" in text or "×" in text:
        text = _TIMES.sub(r"\1 ", text)
    if "no " in text or "r " in text or "第" in text:
        text = _NUMBER_SIGN.sub("", text)
    if not text.isascii():
        text = _BLOCK_AND_ROOM.sub(r"\1 ", text) if _IN_AN_ADDRESS(text) else text
        text = _LABELLED.sub(lambda found: " 栋" if found[0].endswith("楼") else " ", text)
    if not _BEFORE_A_UNIT(text):
        return text
    return _QUANTITY.sub(lambda found: f"{found[1]}{_latin_unit(found[2])} ", text)


@cache
def _unit(written: str) -> tuple[str, str, Decimal]:
    """Its dimension, its usual symbol, and its size."""
    return next(
        (dimension, names.partition("|")[0], Decimal(size))
        for dimension, names, size in _UNIT_SIZES
        if re.fullmatch(names, written)
    )


def _latin_unit(written: str) -> str:
    """A Chinese unit would be cut from its number again."""
    return written if written.isascii() else _unit(written)[1]


@cache
def word_roles() -> dict[str, int]:
    """The role of every word or Chinese phrase that is more than a plain word."""
    known = lexicon()
    roles = dict.fromkeys(known.given_names, role.GIVEN) | dict.fromkeys(known.places, role.REGION)
    roles |= dict.fromkeys(known.legal_forms, role.LEGAL) | dict.fromkeys(_NUMBER_WORDS, role.NUMBER)
    for number, words in _ROLES.items():
        roles |= dict.fromkeys(words.split(), number)
    return roles | dict.fromkeys("abcdefghijklmnopqrstuvwxyz", role.LETTER)


@cache
def word_senses() -> dict[str, tuple[str, int]]:
    """The sense and the slot of the words that have another sense than their spelling, or a slot."""
    senses = {word: str(value) for word, value in _NUMBER_WORDS.items()} | _SENSES
    return {
        word: (sense, SLOTS.get(_OWN_SLOTS.get(sense, ""), 0))
        for word, sense in ({word: word for word in _OWN_SLOTS} | senses).items()
    }


def read_figures(word: str) -> tuple[int, str, int, str]:
    """A word with digits: its role, its sense, its slot, and the bare number of a quantity."""
    if found := _NUMBER.fullmatch(word):
        return role.NUMBER, canonical_number(found[1]), 0, ""
    if (found := _QUANTITY.fullmatch(word)) and len(word) < 20:
        dimension, _, size = _unit(found[2])
        amount = f"{float(Decimal(found[1]) * size):.6g} {dimension}"
        return role.QUANTITY, amount, SLOTS[dimension], canonical_number(found[1])
    return role.CODE, word, 0, ""
