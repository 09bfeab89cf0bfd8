"""Prints reference.jsonl. It needs `pip install 'tokenizers<1' onnxruntime`.

Usage: make_reference.py $SESSIONS_TOOLS/models
"""

import json
import sys

import onnxruntime
from tokenizers import Tokenizer

TEXTS = [
    "",
    " \n\t ",
    "Why does the connection pool leak when a test fails?",
    "Crème brûlée à São Paulo: İstanbul, Straße, ΟΔΟΣ, cafe\u0301",
    "连接池为什么会泄漏？データベースの接続、ｶﾞｷﾞ 한국어 검색",
    "Почему утекает пул? مرحبًا بالعالم नमस्ते สวัสดี",
    "fn main() {\n\tlet x: Vec<u8> = a_b::parseHTTP(&y[0..=9])?; // $HOME ~ `z` ^ |\r\n}",
    "ﬁne ① ½ Ｆｕｌｌ “quoted” — a\u00a0b\u200bc\u0000d\u001b[0m \ufffd ▁x 🎉👩‍💻 𓀀𓀁",
    "a" * 101 + " " + "0123456789abcdef" * 4,
    "The guard is never dropped, so each retry takes one more connection. " * 40,
]


def tokenizer(folder: str) -> Tokenizer:
    loaded = Tokenizer.from_file(f"{folder}/tokenizer.json")
    loaded.no_padding()
    loaded.enable_truncation(256)
    return loaded


models = sys.argv[1]
default = tokenizer(f"{models}/default")
multilingual = tokenizer(f"{models}/multilingual")
network = onnxruntime.InferenceSession(f"{models}/default/onnx/model_quantized.onnx")
for text in TEXTS:
    ids = default.encode(text).ids
    inputs = {
        "input_ids": [ids],
        "attention_mask": [[1] * len(ids)],
        "token_type_ids": [[0] * len(ids)],
    }
    mean = network.run(None, inputs)[0][0].mean(axis=0)
    case = {
        "text": text,
        "default_tokens": ids,
        "multilingual_tokens": multilingual.encode(text).ids,
        "vector": [round(float(value) * 1000) for value in mean],
    }
    print(json.dumps(case, separators=(",", ":")))
