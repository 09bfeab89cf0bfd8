//! The picker, and tables, on a real terminal.

use crate::support::*;

fn sandbox() -> (Sandbox, Chat) {
    let sandbox = Sandbox::new();
    sandbox.install("claude", r#"echo "started $*""#);
    let pool = Chat::new(&sandbox, 1).turn("Debug the connection pool", "It is the walrus lock.");
    let pool = pool.turn("Now add a test", "Added.").save();
    Chat::saved(&sandbox, 2, &"数据库 🦀 \u{1b}[2J".repeat(20));
    Chat::new(&sandbox, 3)
        .in_folder(sandbox.home.join("notes"))
        .turn("Plan the garden", "ok")
        .save();
    (sandbox, pool)
}

#[test]
#[ignore = "needs tmux"]
fn typing_filters_by_title_and_by_text_and_enter_resumes() {
    let (sandbox, pool) = sandbox();
    let terminal = Terminal::running(&sandbox, "$S");
    terminal.shows(
        &[
            "2 in this project",
            "数据库 🦀",
            "Debug the connection",
            "Enter resume",
            "Esc quit",
        ],
        &["garden"],
    );
    terminal.press(&["Tab"]);
    terminal.shows(&["3 in all projects", "garden"], &[]);
    terminal.press(&["pln grdn"]);
    terminal.shows(&["1 in all projects", "garden"], &[]);
    terminal.press(&["C-u", "walrus"]);
    terminal.shows(&["1 in all projects", "It is the walrus lock."], &[]);
    for (width, height) in [("3", "2"), ("30", "8"), ("120", "40")] {
        terminal.tmux(&["resize-window", "-x", width, "-y", height]);
    }
    terminal.shows(&["It is the walrus lock.", "^D delete  Esc quit"], &[]);
    terminal.press(&["Enter"]);
    terminal.shows(&[&format!("started --resume {}", pool.id)], &["Esc quit"]);
}

#[test]
#[ignore = "needs tmux"]
fn keys_read_rename_pin_export_and_delete() {
    let (sandbox, pool) = sandbox();
    let terminal = Terminal::running(&sandbox, "$S resume walrus");
    terminal.shows(&["1 in", "Debug the"], &[]);
    terminal.press(&["C-o"]);
    terminal.shows(
        &["Now add a test", "› ● It is the walrus lock.", "? help"],
        &[],
    );
    terminal.press(&["q", "C-r", "C-u", "leak", "Enter", "C-t"]);
    terminal.shows(&["* leak"], &[]);
    terminal.press(&["C-e"]);
    terminal.shows(&[".md"], &[]);
    has(&read(&files_under(&sandbox.project)[0]), "walrus lock");
    terminal.press(&["C-d", "n", "C-d"]);
    terminal.shows(&["Delete \"leak\"?"], &[]);
    assert_eq!(sandbox.show(&pool.id)["pinned"], true);
    terminal.press(&["y"]);
    terminal.shows(&["0 in"], &[]);
    assert_eq!(sandbox.json(&["undo", "--list"]).len(), 1);
}

#[test]
#[ignore = "needs tmux"]
fn a_fork_or_rewind_starts_at_the_chosen_prompt() {
    for keys in [&["C-f", "Home", "Enter"], &["C-b", "End", "Enter"]] {
        let (sandbox, _) = sandbox();
        let terminal = Terminal::running(&sandbox, "$S -r walrus");
        terminal.shows(&["1 in", "Debug the"], &[]);
        terminal.press(keys);
        terminal.shows(&["started --resume"], &[]);
        assert_eq!(
            sandbox.texts("last", "prompt"),
            ["Debug the connection pool"]
        );
        assert_eq!(sandbox.texts("last", "reply"), ["It is the walrus lock."]);
    }
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_is_given_back_after_a_key_or_a_signal() {
    let (sandbox, _) = sandbox();
    let line = "/bin/stty -g > before; /bin/sh -c 'echo $$ > pid; exec $S'; \
        /bin/stty -g > after; echo back$?";
    // Without a key, a signal ends the picker.
    for key in [Some("Escape"), Some("C-c"), None] {
        let terminal = Terminal::running(&sandbox, line);
        terminal.shows(&["Esc quit"], &[]);
        if let Some(key) = key {
            terminal.press(&[key]);
        } else {
            sandbox.shell("kill $(cat pid)").ok();
        }
        terminal.shows(&["back0"], &["Esc quit"]);
        assert_eq!(
            read(&sandbox.project.join("after")),
            read(&sandbox.project.join("before"))
        );
        assert_eq!(
            terminal.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"]),
            "0 1\n"
        );
        drop(terminal);
        std::fs::remove_file(sandbox.path("tmux")).unwrap();
    }
}

#[test]
#[ignore = "needs tmux"]
fn tables_fit_80_columns_and_removal_asks() {
    let sandbox = Sandbox::with_samples();
    let commands = "list 'list --long' stats 'blame webhook.py' 'search webhook'";
    let terminal = Terminal::running(
        &sandbox,
        &format!("for c in {commands}; do PAGER= $S $c; done; echo end$?"),
    );
    let screen = terminal.shows(&["end0"], &[]);
    let scrollback = terminal.tmux(&["capture-pane", "-p", "-J", "-S", "-1000"]);
    has(&scrollback, "more");
    for line in scrollback.lines().filter(|line| !line.contains("PAGER")) {
        assert!(
            unicode_width::UnicodeWidthStr::width(line.trim_end()) <= 80,
            "{line}\n{screen}"
        );
    }
    terminal.enter("$S prune --keep-last 1; echo asked$?");
    terminal.shows(&["to the trash?"], &[]);
    terminal.enter("n");
    terminal.shows(&["asked"], &[]);
    assert!(sandbox.json(&["undo", "--list"]).is_empty());
}
