//! The reader, on a real terminal.

use crate::support::*;

const RED: char = '1';
const GREEN: char = '2';

fn sandbox() -> (Sandbox, Chat) {
    let sandbox = Sandbox::new();
    sandbox.install("claude", r#"echo "started $*""#);
    write(&sandbox.project.join("pool.rs"), "let size = 1;\n");
    let chat = Chat::new(&sandbox, 1)
        .prompt("Debug the 连接池")
        .shell_failing("cargo test pool", "thread panicked\nat the walrus lock")
        .edit("pool.rs", "size = 1", "size = 8")
        .reply("It was **too small**:\n\n- one `lock`")
        .turn("Now add a test", "Added.")
        .save();
    (sandbox, chat)
}

fn reading<'a>(sandbox: &'a Sandbox, arguments: &str) -> Terminal<'a> {
    let terminal = Terminal::running(sandbox, &format!("$S read {arguments}; echo back$?"));
    terminal.shows(&["? help"], &[]);
    terminal
}

fn with_styles(terminal: &Terminal) -> String {
    terminal.tmux(&["capture-pane", "-p", "-e"])
}

/// The last colour that is set before a text, as a number of the terminal's palette.
fn colour_of(text: &str, terminal: &Terminal) -> char {
    let screen = with_styles(terminal);
    let (before, _) = screen.split_once(text).unwrap();
    let (_, colour) = before.rsplit_once("38;5;").unwrap();
    colour.chars().next().unwrap()
}

#[test]
fn without_a_terminal_it_names_the_commands_that_print() {
    let (sandbox, _) = sandbox();
    let ran = sandbox.run(&["read", "last"]).fails("needs a terminal");
    has(&ran.err, "sessions load --full");
    assert_eq!(ran.out, "");
}

#[test]
#[ignore = "needs tmux"]
fn a_session_is_rendered_folded_searched_and_resized() {
    let (sandbox, _) = sandbox();
    let terminal = reading(&sandbox, "last");
    let rows = [
        "┃ Debug the 连接池",
        "▸ Bash cargo test pool  ✗ failed",
        "▾ Edit pool.rs  +1 -1",
        "● It was too small:",
        "• one lock",
    ];
    terminal.shows(&rows, &["walrus"]);
    assert_eq!(colour_of("- size = 1", &terminal), RED);
    assert_eq!(colour_of("+ size = 8", &terminal), GREEN);
    terminal.press(&["/WALRUS", "Enter"]);
    terminal.shows(&["›   │ at the walrus lock", "1 of 1"], &[]);
    terminal.tmux(&["resize-window", "-x", "24", "-y", "12"]);
    terminal.shows(&["▾ Bash car…  ✗ failed", "›   │ at the walrus"], &[]);
    for (width, height) in [("1", "1"), ("3", "5"), ("80", "24")] {
        terminal.tmux(&["resize-window", "-x", width, "-y", height]);
    }
    terminal.shows(&["▾ Bash cargo test pool  ✗ failed"], &[]);
    terminal.press(&["d"]);
    terminal.shows(&["dialogue only", "Added."], &["Bash"]);
    terminal.press(&["?"]);
    terminal.shows(&["Next or previous line", "Close the reader"], &[]);
    terminal.press(&["q", "q"]);
    terminal.shows(&["back0"], &[]);
}

#[test]
#[ignore = "needs tmux"]
fn it_opens_at_a_message_or_on_a_range() {
    let (sandbox, _) = sandbox();
    let terminal = reading(&sandbox, "last:3");
    terminal.shows(&["› ▾ Bash", "walrus", "Added."], &[]);
    terminal.press(&["q"]);
    terminal.shows(&["back0"], &[]);
    terminal.enter("$S read last:4-6");
    terminal.shows(&["messages 4-6", "too small"], &["Bash", "Added."]);
    terminal.press(&["q"]);
    terminal.shows(&["back0"], &[]);
    terminal.enter("$S read last:99; echo back$?");
    terminal.shows(&["has no message 99", "back2"], &[]);
}

#[test]
#[ignore = "needs tmux"]
fn no_colour_is_used_when_none_is_wanted_and_no_control_comes_from_a_transcript() {
    let (mut sandbox, chat) = sandbox();
    sandbox.set("NO_COLOR", "1");
    let title = "\u{1b}]2;taken\u{7}";
    chat.shell_ok(&format!("echo {title}"), &format!("\u{1b}[31m{title}out"))
        .reply("&#27;]2;taken&#7; \u{1b}[2Jthe end")
        .save();
    let terminal = reading(&sandbox, "last");
    terminal.press(&["e", "G"]);
    terminal.shows(&["│ out", "the end", "Added."], &[]);
    lacks_all(&with_styles(&terminal), &["[38;", "[31m"]);
    let title = terminal.tmux(&["display-message", "-p", "#{pane_title}"]);
    lacks(&title, "taken");
}

#[test]
#[ignore = "needs tmux"]
fn a_copy_reaches_the_clipboard_and_a_bookmark_the_notes() {
    let (sandbox, _) = sandbox();
    let terminal = reading(&sandbox, "last:2");
    terminal.tmux(&["set", "-g", "set-clipboard", "on"]);
    terminal.press(&["y"]);
    terminal.shows(&["Copied cargo test pool"], &[]);
    assert_eq!(terminal.tmux(&["show-buffer"]), "cargo test pool");
    terminal.press(&["mfails here", "Enter"]);
    terminal.shows(&["★ fails here"], &[]);
    assert_eq!(sandbox.first_json(&["notes"])["message"], 2);
}

#[test]
#[ignore = "needs tmux"]
fn a_sub_agent_and_an_abandoned_branch_are_entered_and_left() {
    let (sandbox, chat) = sandbox();
    let mut helper = Chat::new(&sandbox, 2);
    helper.path = chat
        .path
        .with_extension("")
        .join("subagents/agent-a1.jsonl");
    for (role, text) in [
        ("user", "Count the sockets"),
        ("assistant", "There are nine."),
    ] {
        helper = helper.add(json!({
            "type": role,
            "sessionId": chat.id,
            "agentId": "a1",
            "isSidechain": true,
            "message": { "role": role, "content": [{ "type": "text", "text": text }] },
        }));
    }
    helper.save();
    let tip = chat.tip.clone();
    let mut chat = chat.turn("Try a mutex", "It deadlocks.");
    chat.tip = tip;
    let chat = chat.turn("Try a channel", "It works.").save();

    let terminal = reading(&sandbox, &chat.id);
    terminal.press(&["s"]);
    terminal.shows(&["› ↳ An abandoned branch"], &["deadlocks"]);
    terminal.press(&["Enter"]);
    terminal.shows(&["─ abandoned branch", "It deadlocks."], &["It works."]);
    terminal.press(&["Escape"]);
    terminal.shows(&["› ↳ An abandoned branch"], &[]);
    terminal.press(&["s", "Enter"]);
    terminal.shows(&["─ sub-agent", "There are nine."], &[]);
    terminal.press(&["u"]);
    terminal.shows(&["› ↳ Sub-agent Count the sockets"], &[]);

    // The picker opens the sub-agent that has the hit, and its parent is one key away.
    terminal.press(&["q"]);
    terminal.shows(&["back0"], &[]);
    terminal.enter("$S resume agent:claude nine");
    terminal.shows(
        &["1 in", "Found in a sub-agent's reply", "Try a channel"],
        &[],
    );
    terminal.press(&["C-o"]);
    terminal.shows(&["› ● There are nine."], &[]);
    terminal.press(&["u"]);
    terminal.shows(&["› ↳ Sub-agent"], &[]);
    terminal.press(&["r", "y"]);
    terminal.shows(&[&format!("started --resume {}", chat.id)], &[]);
}

#[test]
#[ignore = "needs tmux"]
fn following_imports_what_the_agent_writes() {
    let (sandbox, chat) = sandbox();
    let terminal = reading(&sandbox, "last --follow");
    let chat = chat.turn("And the docs", "Written.").save();
    terminal.shows(&["following", "› ● Written."], &[]);
    terminal.press(&["["]);
    // The bottom line is drawn last, so this screen is whole.
    let before = terminal.shows(&["› ┃ User", " :9  "], &[" end\n"]);
    chat.turn("And the changelog", "Noted down.").save();
    terminal.shows(&["new below"], &[]);
    terminal.press(&["c"]);
    let after = terminal.shows(&["Copied"], &[]);
    let text = |screen: &str| Vec::from_iter(screen.lines().skip(2).take(21).map(String::from));
    assert_eq!(text(&after), text(&before));
    terminal.press(&["G"]);
    terminal.shows(&["› ● Noted down."], &["new below"]);
}

#[test]
#[ignore = "needs tmux"]
fn a_fork_goes_on_from_the_cursor() {
    let (sandbox, chat) = sandbox();
    let terminal = reading(&sandbox, "last:6");
    terminal.press(&["f"]);
    terminal.shows(&["a fork that ends with message 6? y/n"], &[]);
    terminal.press(&["y"]);
    terminal.shows(&["started --resume", "back0"], &[&chat.id]);
    assert_eq!(sandbox.texts("last", "prompt"), ["Debug the 连接池"]);
    assert_eq!(sandbox.texts(&chat.id, "prompt").len(), 2);
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_is_given_back_after_a_key_or_a_signal() {
    let line = "/bin/stty -g > before; /bin/sh -c 'echo $$ > pid; exec $S read -f last'; \
        code=$?; /bin/stty -g > after; echo back$code";
    // Without a key, a signal ends the reader.
    for key in [Some("q"), Some("C-c"), None] {
        let (sandbox, _) = sandbox();
        let terminal = Terminal::running(&sandbox, line);
        terminal.shows(&["? help"], &[]);
        match key {
            Some(key) => terminal.press(&[key]),
            None => drop(sandbox.shell("kill $(cat pid)").ok()),
        }
        terminal.shows(&["back0"], &["? help"]);
        let settings = |name| read(&sandbox.project.join(name));
        assert_eq!(settings("after"), settings("before"));
        let modes = terminal.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"]);
        assert_eq!(modes, "0 1\n");
    }
}
