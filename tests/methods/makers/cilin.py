import textkin

LINES = [
    "Ba01A01= 快递 包裹",
    "Ba01A02# 密码 口令",
    "Ha01A01= 修改 更改",
    "Ka01A01= 怎么 如何",
    "Ka01B01@ 什么",
]


def make_method(folder):
    (folder / "cilin.txt").write_bytes("\r\n".join(LINES).encode("gbk"))
    return textkin.load("cilin", path=folder / "cilin.txt")
