//! What sessions cost: `usage`, prices, and the cost in `list` and `show`.

use crate::support::*;

/// $5 for a million input tokens, 25 for output, 0.5 for cache reads, and 6.25 or 10 for writes.
const OPUS: &str = "claude-opus-4-5-20251101";
/// $3 and 15, and above 200,000 prompt tokens 6 and 22.5.
const SONNET: &str = "claude-sonnet-4-20250514";
const MILLION: u64 = 1_000_000;

/// Adds one line of the reply with this id.
fn line(chat: Chat, id: &str, model: &str, usage: Value) -> Chat {
    let message = json!({
        "id": id,
        "role": "assistant",
        "model": model,
        "content": [{ "type": "text", "text": "Done." }],
        "usage": usage,
    });
    chat.add(json!({ "type": "assistant", "message": message }))
}

fn input(chat: Chat, model: &str, tokens: u64) -> Chat {
    let id = format!("msg_{}_{}", chat.id, chat.lines.len());
    line(
        chat.prompt("Go on"),
        &id,
        model,
        json!({ "input_tokens": tokens }),
    )
}

fn at(mut chat: Chat, time: &str) -> Chat {
    chat.time = time.parse().unwrap();
    chat
}

/// Each group as `KEY COST`.
fn costs(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let groups = sandbox.json(&[&["usage"], flags].concat());
    let summary = |group: &Value| format!("{} {}", text(&group["key"]), group["cost"]);
    groups.iter().map(summary).collect()
}

#[test]
fn each_kind_of_token_has_its_rate() {
    let sandbox = Sandbox::new();
    let usage = json!({
        "input_tokens": 1_000_000,
        "output_tokens": 100_000,
        "cache_read_input_tokens": 10_000,
        "cache_creation_input_tokens": 3000,
        "cache_creation": { "ephemeral_5m_input_tokens": 2000, "ephemeral_1h_input_tokens": 1000 },
    });
    line(Chat::new(&sandbox, 1).prompt("Go"), "msg_1", OPUS, usage).save();
    let expected = json!({
        "key": "2025-01-01",
        "input": 1_000_000,
        "output": 100_000,
        "cache_read": 10_000,
        "cache_write": 3000,
        "cost": 7.5275,
        "unpriced": [],
    });
    assert_eq!(sandbox.json(&["usage"]), [expected]);
    let ran = sandbox.run(&["usage"]);
    has(&ran.err, "These are list prices (LiteLLM ");
    assert_eq!(
        ran.out,
        "2025-01-01\t1000000\t100000\t10000\t3000\t7.527500\t\n"
    );
}

#[test]
fn long_context_rates_go_by_the_whole_request() {
    let sandbox = Sandbox::new();
    let usage = |cached: u64, output: u64| {
        json!({
            "input_tokens": 100_000,
            "cache_read_input_tokens": cached,
            "output_tokens": output,
        })
    };
    // The second line adds only output, which alone would pass no threshold.
    let long = Chat::new(&sandbox, 1).prompt("Go");
    let long = line(long, "msg_long", SONNET, usage(100_001, 1));
    let long = line(long, "msg_long", SONNET, usage(100_001, 10_000)).save();
    // Neither these two together nor their output make a long prompt.
    let short = Chat::new(&sandbox, 2).prompt("Go");
    let short = line(short, "msg_a", SONNET, usage(100_000, 10_000));
    let short = line(short, "msg_b", SONNET, usage(100_000, 10_000)).save();
    assert_eq!(sandbox.show(&long.id)["cost"], 0.8850006);
    assert_eq!(sandbox.show(&short.id)["cost"], 0.96);
}

#[test]
fn names_match_through_providers_and_dates_but_not_by_likeness() {
    let same = [
        "claude-opus-4-5",
        "Anthropic/Claude-Opus-4.5",
        "openrouter/anthropic/claude-opus-4-5-20251101",
        "claude-opus-4-5@20251101",
        "us.anthropic.claude-opus-4-5-20251101-v1:0",
        "claude-opus-4-5[1m]",
        "openai/gpt-4o-2024-05-13",
    ];
    let other = [
        "opus",
        "claude-opus-4-99",
        "claude-opus-4-5-turbo",
        "claude-opus-4-5:free",
        "ollama/deepseek-r1",
        "模型模型模型模型模型",
    ];
    let sandbox = Sandbox::new();
    let models = same.iter().chain(&other);
    let chat = Chat::new(&sandbox, 1);
    models
        .fold(chat, |chat, model| input(chat, model, MILLION))
        .save();
    let costs = costs(&sandbox, &["--by", "model"]);
    for model in same {
        assert!(costs.contains(&format!("{model} 5.0")), "{costs:?}");
    }
    for model in other {
        assert!(costs.contains(&format!("{model} null")), "{costs:?}");
    }
}

#[test]
fn every_line_of_the_price_list_is_used() {
    let list = read(&repository().join("src/model/prices/list.txt"));
    let folder = tempfile::tempdir().unwrap();
    let archive = sessions::Archive::open(&folder).unwrap();
    let session = archive.create(&Default::default()).unwrap();
    let mut expected = std::collections::BTreeMap::<String, f64>::new();
    let mut replies = Vec::new();
    for line in list.lines().filter(|line| !line.starts_with('#')) {
        let fields: Vec<_> = line.split_whitespace().collect();
        let tokens = fields[1].parse::<u64>().unwrap() + 1000;
        let rate: f64 = fields[2].parse().unwrap();
        *expected.entry(fields[0].into()).or_default() += tokens as f64 * rate / 1e6;
        let mut reply = sessions::Message::reply("Done.");
        reply.model = Some(fields[0].into());
        reply.usage = sessions::Tokens::new(tokens, 0, 0, 0);
        replies.push(reply);
    }
    archive.append_all(session, replies).unwrap();
    let usage = archive.usage(&Default::default(), sessions::UsageBy::Model);
    let usage = usage.unwrap();
    assert_eq!(usage.len(), expected.len());
    for (group, (model, dollars)) in usage.iter().zip(expected) {
        assert!((group.cost.unwrap() - dollars).abs() < 1e-8, "{model}");
    }
}

#[test]
fn a_model_without_a_price_is_named_until_the_config_gives_one() {
    let sandbox = Sandbox::new();
    let chat = input(Chat::new(&sandbox, 1), OPUS, MILLION);
    let chat = input(chat, "house-model", MILLION).save();
    let day = sandbox.first_json(&["usage"]);
    assert_eq!(day["input"], 2 * MILLION);
    assert_eq!(day["cost"], 5.0);
    assert_eq!(day["unpriced"], json!(["house-model"]));
    assert_eq!(sandbox.show(&chat.id)["unpriced"], day["unpriced"]);
    has(
        &sandbox.run(&["usage"]).err,
        "not in the cost: house-model.",
    );
    has(
        &sandbox.ok(&["show", &chat.id]),
        "$5.00 at list prices, with any sub-agents; no price for house-model",
    );

    sandbox.configure(
        "[prices.House-Model]\ninput = 1\noutput = 2\nabove.500000 = { input = 1.5, output = 3 }",
    );
    assert_eq!(costs(&sandbox, &[]), ["2025-01-01 6.5"]);
    has(
        &sandbox.run(&["usage"]).err,
        "config.toml has a model's price",
    );
}

#[test]
fn a_discount_reaches_the_cache_rates_that_it_leaves_out() {
    let sandbox = Sandbox::new();
    let usage = json!({ "cache_read_input_tokens": MILLION });
    line(Chat::new(&sandbox, 1).prompt("Go"), "msg_1", OPUS, usage).save();
    let discount = "[prices.claude-opus-4-5]\ninput = 2.5\noutput = 12.5\n";
    sandbox.configure(discount);
    assert_eq!(costs(&sandbox, &[]), ["2025-01-01 0.25"]);
    sandbox.configure(&format!("{discount}cache_read = 0"));
    assert_eq!(costs(&sandbox, &[]), ["2025-01-01 0.0"]);
}

#[test]
fn a_wrong_price_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (rest, cause) in [
        ("output = -1", "line 3 (output): expected US dollars"),
        ("output = nan", "expected US dollars"),
        ("", "missing field `output`"),
        ("output = 1\ncached = 1", "unknown field `cached`"),
        (
            "output = 1\nabove.200k = { input = 1, output = 1 }",
            "above.200k of mine",
        ),
    ] {
        sandbox.configure(&format!("[prices.mine]\ninput = 1\n{rest}"));
        sandbox.run(&["usage"]).fails(cause);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows takes no time zone from TZ")]
fn periods_are_local_and_choose_single_requests() {
    let mut sandbox = Sandbox::new();
    // Sunday 30 November ends at 18:15 UTC in Kathmandu.
    let chat = input(
        at(Chat::new(&sandbox, 1), "2025-11-30T18:14:00Z"),
        OPUS,
        MILLION,
    );
    input(at(chat, "2025-11-30T18:15:00Z"), OPUS, 2 * MILLION).save();
    assert_eq!(costs(&sandbox, &[]), ["2025-11-30 15.0"]);

    sandbox.set("TZ", "NPT-5:45");
    for (by, expected) in [
        ("day", ["2025-11-30 5.0", "2025-12-01 10.0"]),
        ("week", ["2025-11-24 5.0", "2025-12-01 10.0"]),
        ("month", ["2025-11 5.0", "2025-12 10.0"]),
    ] {
        assert_eq!(costs(&sandbox, &["--by", by]), expected);
    }
    let until = ["--by", "branch", "--until", "2025-11"];
    assert_eq!(costs(&sandbox, &until), ["main 5.0"]);
    let since = ["--by", "agent", "--since", "2025-12"];
    assert_eq!(costs(&sandbox, &since), ["claude 10.0"]);
    has(
        &sandbox.run(&["usage", "--since", "monday"]).err,
        "No tokens fit",
    );
    sandbox
        .run(&["usage", "--since", "2025-13"])
        .fails("no such month");
}

#[test]
fn a_cost_that_the_agent_recorded_comes_between_the_config_and_the_list() {
    let sandbox = Sandbox::new();
    input(Chat::new(&sandbox, 1), OPUS, MILLION).save();
    sandbox.ok(&["import"]);
    execute(&sandbox.database(), "UPDATE requests SET cost = 1250000");
    assert_eq!(costs(&sandbox, &[]), ["2025-01-01 1.25"]);
    has(&sandbox.run(&["usage"]).err, "an agent recorded");
    sandbox.configure("[prices.claude-opus-4-5]\ninput = 2\noutput = 10");
    assert_eq!(costs(&sandbox, &[]), ["2025-01-01 2.0"]);
}

#[test]
fn a_session_that_a_filter_picks_out_counts_with_its_subagents() {
    let sandbox = Sandbox::new();
    input(Chat::new(&sandbox, 1), OPUS, 4 * MILLION).save();
    let parent = input(Chat::new(&sandbox, 2), OPUS, MILLION);
    let parent = parent.create("pool.rs", "fn main() {}").save();
    let usage = json!({ "input_tokens": 2 * MILLION });
    let helper = line(Chat::new(&sandbox, 3).prompt("Help"), "msg_1", OPUS, usage);
    let transcript = helper.text().replace(&helper.id, &parent.id).replace(
        r#""isSidechain":false"#,
        r#""isSidechain":true,"agentId":"a1""#,
    );
    let folder = parent.path.with_extension("");
    write(&folder.join("subagents/agent-a1.jsonl"), transcript);
    assert_eq!(costs(&sandbox, &["--file", "pool.rs"]), ["2025-01-01 15.0"]);
    assert_eq!(sandbox.show(&parent.id)["cost"], 15.0);
}

#[test]
fn what_the_agent_has_deleted_still_counts() {
    let sandbox = Sandbox::new();
    let chat = input(Chat::new(&sandbox, 1), OPUS, MILLION).save();
    sandbox.ok(&["import"]);
    chat.lose();
    assert_eq!(costs(&sandbox, &[]), ["2025-01-01 5.0"]);
}

#[test]
fn every_grouping_and_every_session_agree_on_the_samples() {
    let sandbox = Sandbox::with_samples();
    let total = |by: &str| {
        let groups = sandbox.json(&["usage", "--by", by]);
        let sum: f64 = groups
            .iter()
            .filter_map(|group| group["cost"].as_f64())
            .sum();
        format!("{sum:.6}")
    };
    assert_ne!(total("day"), "0.000000");
    for by in [
        "week", "month", "project", "model", "agent", "session", "branch",
    ] {
        assert_eq!(total(by), total("day"), "{by}");
    }
    for group in sandbox.json(&["usage", "--by", "session"]) {
        let session = sandbox.show(text(&group["key"]));
        assert_eq!(session["cost"], group["cost"]);
        assert_eq!(session["unpriced"], group["unpriced"]);
    }
}

#[test]
fn agents_without_tokens_or_with_only_totals_are_named() {
    let sandbox = Sandbox::with_samples();
    sandbox.record("notes", &["A question", "An answer"]);
    let remarks = sandbox.run(&["usage"]).err;
    has(
        &remarks,
        "at their last activity and model: EdgeCrab, Hermes.",
    );
    has(&remarks, "No tokens recorded, so not counted: sessions.");
    let remarks = sandbox.run(&["usage", "--agent", "claude"]).err;
    lacks_all(&remarks, &["totals", "No tokens"]);
}

#[test]
fn every_command_that_prints_a_session_gives_its_cost() {
    let sandbox = Sandbox::new();
    sandbox.configure("[prices.test-model]\ninput = 0\noutput = 0");
    let chat = Chat::new(&sandbox, 1)
        .prompt("Write it")
        .create("pool.rs", "fn main() {}");
    let chat = chat.shell_failing("cargo test", "error: the pool is exhausted");
    let chat = input(chat, OPUS, MILLION).save();
    let commands: [&[&str]; 8] = [
        &["fix", "the pool is exhausted"],
        &["list"],
        &["search", "write"],
        &["blame", "pool.rs"],
        &["rename", &chat.id, "pool"],
        &["delete", &chat.id, "--dry-run"],
        &["tag", &chat.id, "pool"],
        &["pin", &chat.id],
    ];
    for command in commands {
        assert_eq!(sandbox.first_json(command)["cost"], 5.0, "{command:?}");
    }
    assert!(sandbox.line(&["list", "--long"]).ends_with("\t*\t5.000000"));
}

#[test]
fn a_list_is_sorted_before_it_is_cut() {
    let sandbox = Sandbox::new();
    let dear = input(Chat::new(&sandbox, 1).prompt("Cedar"), OPUS, MILLION).save();
    let large = input(
        Chat::new(&sandbox, 2).prompt("Alder"),
        "house-model",
        9 * MILLION,
    )
    .save();
    let long = input(Chat::new(&sandbox, 3).prompt("Birch"), OPUS, 1);
    let long = input(long, OPUS, 1).save();
    let sorted = |flags: &[&str]| {
        let sessions = sandbox.json(&[&["list"], flags].concat());
        field(&sessions, "native_id").join(" ")
    };
    let ids = |chats: [&Chat; 3]| chats.map(|chat| chat.id.as_str()).join(" ");
    assert_eq!(sorted(&["--sort", "cost"]), ids([&dear, &long, &large]));
    assert_eq!(sorted(&["--sort", "tokens"]), ids([&large, &dear, &long]));
    assert_eq!(sorted(&["--sort", "title"]), ids([&large, &long, &dear]));
    assert_eq!(sorted(&["--sort", "started"]), ids([&long, &large, &dear]));
    assert_eq!(sorted(&["--sort", "cost", "-n", "1"]), dear.id);
    assert_eq!(sorted(&["--reverse", "-n", "1"]), dear.id);
    assert_eq!(sorted(&["--sort", "messages", "-n", "1"]), long.id);
    assert_eq!(sorted(&["--sort", "duration", "-n", "1"]), long.id);
}
