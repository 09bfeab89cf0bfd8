//! `sessions blame`: shows the prompts behind a file, a line or a commit.

use std::path::PathBuf;

use anstyle::AnsiColor;

use crate::archive::blame::{Cause, Grounds, LineRange, Target};
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console, DIM, ID, note};
use crate::cli::filters::Filters;
use crate::cli::table::Column::{Text, Wide};
use crate::cli::table::Table;
use crate::cli::team_flags::TeamFilter;
use crate::error::Result;
use crate::model::Session;
use crate::render;
use crate::render::json::blame::CauseJson;
use crate::render::screen::fit;
use crate::text::{Redactor, one_line};

const AFTER_HELP: &str = "\
Examples:
  sessions blame src/pool.rs:42
  sessions blame src/pool.rs -L 40,60
  sessions blame --commit HEAD~2
  sessions blame src/pool.rs --diff

Lines and commits need git. A session is named if it made the commit, or if its recorded edits
changed the same lines. Without such evidence the exit code is 1.";

/// Show the prompts behind a file, a line or a commit
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Blame {
    /// The file, and after a colon a line. For a whole file, the end of its path will do
    #[arg(value_name = "PATH[:LINE]", required_unless_present = "commit")]
    path: Option<PathBuf>,
    /// Only these lines, as they now stand
    #[arg(long, short = 'L', value_name = "A,B")]
    lines: Option<LineRange>,
    /// A commit of the current repository, in place of a file
    #[arg(long, value_name = "REV", conflicts_with_all = ["path", "lines"])]
    commit: Option<String>,
    /// Show each edit
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    team: TeamFilter,
}

impl Blame {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let archive = self.team.archive(app)?;
        let path = self.path.unwrap_or_default();
        let target = match (self.commit, self.lines) {
            (Some(revision), _) => Target::Commit(revision),
            (None, Some(range)) => Target::Lines(path, range),
            (None, None) => archive.blame_target(&path)?,
        };
        let filter = self.team.narrow(app, self.filters.resolve(app)?)?;
        let mut causes = archive.blame(&target, &filter)?;
        if causes.is_empty() {
            note(format!("No session is known to have {}.", deed(&target)));
            if let Some(caveat) = archive.blame_caveat(&filter)? {
                note(caveat);
            }
            return Ok(Exit::NothingFound);
        }
        let console = &app.console;
        if app.globals.json {
            archive.add_costs(causes.iter_mut().map(|cause| &mut cause.session))?;
            let json = |cause| CauseJson::new(cause, self.diff.then(|| diff(cause)));
            console.json(causes.iter().map(json))?;
        } else if self.diff {
            console.page(&with_diffs(console, &causes))?;
        } else if console.is_terminal && !matches!(target, Target::File(_)) {
            console.page(&paragraphs(console, &causes))?;
        } else {
            console.page(&table(console, causes))?;
        }
        Ok(Exit::Done)
    }
}

fn deed(target: &Target) -> String {
    match target {
        Target::File(path) => format!("changed {}", path.display()),
        Target::Lines(path, range) => format!("written {}:{range}", path.display()),
        Target::Commit(revision) => format!("made {revision}, or written its lines"),
    }
}

fn diff(cause: &Cause) -> String {
    let cwd = cause.session.header.cwd.as_deref();
    render::diff(&cause.edits, cwd, &Redactor::verbatim())
}

fn with_diffs(console: &Console, causes: &[Cause]) -> String {
    let mut text = String::new();
    for cause in causes {
        let reference = format!("{}:{}", cause.session.id().short(), cause.message);
        text += &format!(
            "{}  {}  {}\n",
            console.paint(ID, reference),
            cause.time.on_screen(),
            one_line(&cause.prompt)
        );
        if let Some(grounds) = &cause.grounds {
            text += &grounds_text(console, &cause.session, grounds);
        }
        for line in diff(cause).lines() {
            text += &painted(console, line);
            text.push('\n');
        }
        text.push('\n');
    }
    text
}

fn paragraphs(console: &Console, causes: &[Cause]) -> String {
    let paragraphs = causes.iter().map(|cause| paragraph(console, cause));
    paragraphs.collect::<Vec<_>>().join("\n")
}

/// The session's title says what a prompt such as "yes please" was about.
fn paragraph(console: &Console, cause: &Cause) -> String {
    let session = &cause.session;
    let reference = format!("{}:{}", session.id().short(), cause.message);
    let about = format!(
        "{}  {}  {}",
        cause.time.on_screen(),
        render::human::maker(session),
        one_line(&session.caption())
    );
    let about = fit(&about, console.width.saturating_sub(reference.len() + 2));
    let prompt = fit(&one_line(&cause.prompt), console.width.saturating_sub(2));
    let mut text = format!(
        "{}  {about}\n  {}\n",
        console.paint(ID, reference),
        console.paint(BOLD, prompt)
    );
    if let Some(grounds) = &cause.grounds {
        text += &grounds_text(console, &cause.session, grounds);
    }
    text
}

fn grounds_text(console: &Console, session: &Session, grounds: &Grounds) -> String {
    let mut facts = Vec::new();
    if !grounds.lines.is_empty() {
        facts.push(("Lines", grounds.line_ranges()));
    }
    facts.push(("Commit", grounds.short_commit().into()));
    facts.push(("Evidence", grounds.explanation()));
    let reference = grounds.reasoning_reference();
    let flag = if session.is_from_team() {
        " --team"
    } else {
        ""
    };
    facts.push(("Reasoning", format!("sessions show {reference} -C 2{flag}")));
    let mut text = String::new();
    for (name, value) in facts {
        text += &format!("  {}{value}\n", console.paint(DIM, format!("{name:11}")));
    }
    text
}

fn painted(console: &Console, diff_line: &str) -> String {
    let colour = match diff_line.chars().next() {
        Some('+') => AnsiColor::Green,
        Some('-') => AnsiColor::Red,
        _ => return diff_line.into(),
    };
    console.paint(colour.on_default(), diff_line)
}

fn table(console: &Console, causes: Vec<Cause>) -> String {
    let columns = [
        Text("Where"),
        Text("When"),
        Text("Agent"),
        Text("Change"),
        Wide("Prompt"),
    ];
    let mut table = Table::new(console, columns);
    for cause in causes {
        let mut cells = vec![
            format!("{}:{}", table.id(&cause.session), cause.message),
            table.time(cause.time),
            match console.is_terminal {
                true => render::human::maker(&cause.session),
                false => cause.session.agent().to_string(),
            },
            cause.change.to_string(),
            cause.prompt,
        ];
        // Only a pipe gets these, and it has no headings.
        if let Some(grounds) = cause.grounds {
            let (session, number) = grounds.reasoning;
            cells.extend([
                grounds.short_commit().into(),
                grounds.evidence.to_string(),
                grounds.line_ranges(),
                format!("{session}:{number}"),
            ]);
        }
        table.row(cells);
    }
    table.render()
}
