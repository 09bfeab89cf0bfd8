#!/usr/bin/env python3
"""Writes src/model/prices/list.txt from a wheel of LiteLLM, which keeps the makers' list prices.

    pip download litellm --no-deps && tools/prices.py litellm-*.whl > src/model/prices/list.txt
"""

import datetime
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
Tier = tuple[int, list[float]]

SOURCE = "litellm/model_prices_and_context_window_backup.json"
# Only a maker's own price for its model is taken, not a reseller's.
MAKERS = {
    "anthropic": "claude-",
    "openai": r"gpt-(4\.1|4o|[5-9])|o\d",
    "gemini": r"gemini-\d",
    "xai": "grok-",
    "deepseek": "deepseek-",
    "moonshot": "kimi-",
    "zai": "glm-",
    "minimax": "minimax-",
    "dashscope": r"qwen\d.*-(coder|plus|max|flash)",
    "mistral": "codestral|devstral|mistral-(large|medium|vibe)",
}
NOT_FOR_CODE = "audio|search|tts|omni|computer-use|-vl-|vision|beta|gv2|multi-agent|law|healthcare"
# Their makers no longer sell these, so the figures are those of a cloud that still does.
RETIRED = {
    "claude-3-5-haiku": "anthropic.claude-3-5-haiku-20241022-v1:0",
    "claude-3-5-sonnet": "anthropic.claude-3-5-sonnet-20241022-v2:0",
    "claude-3-7-sonnet": "anthropic.claude-3-7-sonnet-20250219-v1:0",
    "claude-sonnet-4": "anthropic.claude-sonnet-4-20250514-v1:0",
    "claude-opus-4": "anthropic.claude-opus-4-20250514-v1:0",
    "claude-opus-4-1": "anthropic.claude-opus-4-1-20250805-v1:0",
    "codex-mini-latest": "azure/codex-mini",
    "gemini-3-pro-preview": "vertex_ai/gemini-3-pro-preview",
}


def rates(name: str, entry: Entry, suffix: str = "") -> list[float]:
    plain = entry["input_cost_per_token" + suffix]
    # Without a rate of its own, what goes into or comes out of a cache is input like any other.
    read = entry.get("cache_read_input_token_cost" + suffix) or plain
    write = entry.get("cache_creation_input_token_cost" + suffix) or plain
    # Anthropic charges twice the input for an hour, which the entries of its older models omit.
    usual_hour = 2 * plain if name.startswith("claude-") else write
    hour = entry.get("cache_creation_input_token_cost_above_1hr" + suffix) or usual_hour
    output = entry["output_cost_per_token" + suffix]
    return [rate * 1e6 for rate in (plain, output, read, write, hour)]


def tiers(name: str, entry: Entry) -> list[Tier]:
    if "tiered_pricing" in entry:
        return [(int(tier["range"][0]), rates(name, tier)) for tier in entry["tiered_pricing"]]
    found = [(0, rates(name, entry))]
    for key in entry:
        if long := re.fullmatch(r"input_cost_per_token(_above_(\d+)k_tokens)", key):
            found.append((int(long[2]) * 1000, rates(name, entry, long[1])))
    return sorted(found)


def main() -> None:
    wheel = Path(sys.argv[1])
    entries: dict[str, Entry] = json.loads(zipfile.ZipFile(wheel).read(SOURCE))
    models = {name: tiers(name, entries[key]) for name, key in RETIRED.items()}
    for key, entry in entries.items():
        name = key.split("/")[-1].lower()
        family = MAKERS.get(entry.get("litellm_provider", ""))
        is_chat = entry.get("mode") in ("chat", "responses")
        if family and is_chat and re.match(family, name) and not re.search(NOT_FOR_CODE, name):
            models[name] = tiers(name, entry)

    print(f"# LiteLLM {wheel.name.split('-')[1]}, {datetime.date.today()}")
    print("# The first line is the source, and the day on which tools/prices.py read it.")
    print("# Model; the prompt tokens above which the line holds; and US dollars for a million tokens of")
    print("# input, output, cache reads, cache writes for five minutes, and cache writes for an hour.")
    for name, price in sorted(models.items()):
        undated = re.sub(r"-20\d\d-?\d\d-?\d\d$", "", name)
        if undated == name or models.get(undated) != price:
            for above, figures in price:
                print(f"{name:32}{above:7}", *(f"{figure:7g}" for figure in figures))


main()
