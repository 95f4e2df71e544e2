"""Transforms of text, whose results must be MindSpore's."""

from recording import Calls

import mindspore as ms
from mindspore.dataset import text as t

CALLS = Calls("text")
VOCAB = t.Vocab.from_list(["un", "##aff", "##able", "a", "e", ",", "北"], ["[UNK]", "[CLS]"])
MIXED = " A Unaffable,\tÉ  1ﬁ北京 $x©y\x01z\u200b"


def add(data, name, *options):
    label = f"{name}{[getattr(option, 'name', option) for option in options if option is not VOCAB]}-{len(data)}"
    CALLS.add(label, lambda: getattr(t, name)(*options)(data))


for text in (MIXED, " "):
    add(text, "UnicodeCharTokenizer", True)
    add(text, "WhitespaceTokenizer", True)
    add(text, "RegexTokenizer", r"\s+|,|(?<=1)", ",", True)
    for flag in (False, True):
        add(text, "UnicodeScriptTokenizer", flag, True)
        add(text, "BasicTokenizer", flag, flag, t.NormalizeForm.NFKC, True, True)
        add(text, "BertTokenizer", VOCAB, "##", 100, "[UNK]" * flag, flag, False, t.NormalizeForm.NONE, True, True)
for flag in (False, True):
    add("a[CLS][unused12]b", "BasicTokenizer", False, False, t.NormalizeForm.NONE, flag)
    add("abab", "RegexReplace", "(a)(b)", r"$2x$1\$", flag)
    add(["a", "b"], "AddToken", "x", flag)
for form in t.NormalizeForm:
    add(MIXED, "NormalizeUTF8", form)
add(["Straße \uff21\xadb İ", "ǅ"], "CaseFold")
add(["unaffable", "zz", "a"], "WordpieceTokenizer", VOCAB, "##", 100, "[UNK]", True)
add([["a", "?"]], "Lookup", VOCAB, "[UNK]")
add(["a", "b"], "Ngram", [3, 1], ("<", 5), (">", 1), "-")
add(["a"], "Ngram", 3)
add([[1, 2], [3, 4]], "Truncate", 1)
add(["a", "b", "c"], "SlidingWindow", 2)
CALLS.add("integers", lambda: t.ToNumber(ms.int8)([" 12", "1.5", "-128x"]))
CALLS.add("floats", lambda: t.ToNumber(ms.float32)(["1e3x", "-.5"]))
CALLS.add("pair", lambda: t.TruncateSequencePair(5)([1, 2, 3, 4], ["a", "b", "c", "d"]))
