//! A session belongs to its project, wherever its folder was.

use std::path::Path;

use crate::support::*;

const TAX: &str = "let rate = rates.for_country(order.country)?;
let taxed = order.net_amount * (ONE + rate.standard);
ledger.record_tax_owed(order.id, taxed - order.net_amount);
";

/// A session that wrote `src/tax.rs` in a folder that is gone.
fn wrote_in(sandbox: &Sandbox, number: u32, folder: &str, content: &str) -> Chat {
    let input = json!({ "file_path": format!("{folder}/src/tax.rs"), "content": content });
    let chat = Chat::new(sandbox, number).in_folder(folder.into());
    chat.prompt("add the tax")
        .tool("Write", input, "Written.")
        .save()
}

fn talked_in(sandbox: &Sandbox, number: u32, folder: &str) -> Chat {
    let chat = Chat::new(sandbox, number).in_folder(folder.into());
    chat.turn("explain the tax", "Noted.").save()
}

fn make_repository(folder: &Path) {
    write(
        &folder.join(".git/config"),
        "[remote \"origin\"]\nurl = h:mirror",
    );
    write(&folder.join("src/tax.rs"), TAX);
}

#[test]
fn removed_worktrees_and_other_spellings_are_one_project() {
    let sandbox = Sandbox::new();
    let folders = [
        r"C:\dev\mall",
        r"c:\dev\mall\.worktrees\2",
        "C:/dev/mall/",
        r"\\?\C:\dev\mall",
    ];
    for (number, folder) in (1..).zip(folders) {
        talked_in(&sandbox, number, folder);
    }
    assert_eq!(
        field(&sandbox.json(&["list"]), "project"),
        [r"C:\dev\mall"; 4]
    );
    talked_in(&sandbox, 5, r"C:\DEV\Mall");
    assert_eq!(sandbox.ids(&["list", "--project", "mall"]).len(), 5);
    let stats = sandbox.first_json(&["stats"]);
    assert_eq!(stats["by_project"].as_object().unwrap().len(), 1);
}

#[test]
fn a_clone_knows_sessions_from_elsewhere_by_the_lines_that_they_wrote() {
    let sandbox = Sandbox::new();
    make_repository(&sandbox.project);
    let renamed = wrote_in(&sandbox, 1, "/gone/store", TAX);
    let worktree = wrote_in(&sandbox, 2, "/gone/till/.worktrees/3", TAX);
    wrote_in(&sandbox, 3, "/gone/other", &TAX.replace("order", "basket"));
    let expected = [worktree.id, renamed.id];
    assert_eq!(sandbox.ids(&["list", "--here"]), expected);
    assert_eq!(sandbox.ids(&["blame", "src/tax.rs"]), expected);

    let resumed = sandbox.first_json(&["resume", &expected[1], "--print"]);
    assert_eq!(resumed["cwd"], json!(sandbox.project));
}

#[test]
fn the_name_of_a_folder_that_is_gone_is_enough_unless_its_edits_disagree() {
    let sandbox = Sandbox::new();
    make_repository(&sandbox.project);
    let moved = talked_in(&sandbox, 1, "/gone/shop");
    wrote_in(&sandbox, 2, "/client/shop", &TAX.replace("order", "basket"));
    let neighbour = sandbox.path("elsewhere/shop");
    std::fs::create_dir_all(&neighbour).unwrap();
    talked_in(&sandbox, 3, &neighbour);
    assert_eq!(sandbox.ids(&["list", "--here"]), [moved.id]);
}

#[test]
fn blame_tells_a_file_from_one_of_the_same_name_further_down() {
    let sandbox = Sandbox::new();
    make_repository(&sandbox.project);
    write(&sandbox.project.join("tax.rs"), TAX);
    wrote_in(&sandbox, 1, "/gone/store", TAX);
    assert!(sandbox.ids(&["blame", "tax.rs"]).is_empty());
}
