import random

from tokenizers import Tokenizer

from postil.embedding.minilm import MiniLm
from postil.embedding.onnx_models import model_file

PIECES = [
    *["fee", "unbelievably", "Straße", "naïve", "e\u0301", "東京都", "שלום", "x" * 30, "y" * 120, "$0.0030[^1]"],
    *["[SEP]", "don't", "|", "---", "🙂", " ", " ", " ", "  ", "\n", "\t", "\xa0", "\x1f", "\x85", "\u200b"],
]


def test_counting_word_by_word_agrees_with_the_tokenizer():
    embedder, chance = MiniLm(), random.Random(7)
    tokenizer = Tokenizer.from_file(model_file(MiniLm.name, "tokenizer.json", MiniLm.revision))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    for _ in range(1000):
        text = "".join(chance.choices(PIECES, k=chance.randrange(20)))
        assert embedder.count_tokens(text) == len(tokenizer.encode(text, add_special_tokens=False)), text
