//! The panel beside a conversation: what can be done with the session, and what it cost and made.

use maud::{Markup, html};

use crate::archive::reading::Overview;
use crate::error::Result;
use crate::model::{Session, SessionId, tool};
use crate::render::{human, money};
use crate::text::{Redactor, slug};
use crate::web::actions::Verb;
use crate::web::address::Address;
use crate::web::pages::pieces::{line, masked};
use crate::web::site::Site;

const LINE_CHARS: usize = 100;
/// A list that is longer starts folded, and shows no more than [`MOST_ITEMS`].
const MOST_UNFOLDED: usize = 12;
const MOST_ITEMS: usize = 500;

pub fn panel(site: &Site, id: SessionId) -> Result<Markup> {
    let overview = site.archive.overview(id)?;
    let session = masked(&overview.session);
    let is_kept = !site.archive.is_throwaway();
    Ok(html! {
        @if is_kept { (buttons(site, &session)) }
        @if session.is_from_team() {
            button data-copy={ (site.program) " resume " (id) " --team" } { "Copy the command that goes on from it" }
        }
        (figures(&session))
        @if is_kept { (labels(&overview, &session)) }
        (lists(&overview))
        (downloads(&session))
    })
}

fn buttons(site: &Site, session: &Session) -> Markup {
    let (pin, pin_label) = match session.header.pinned.value {
        true => (Verb::Unpin, "Unpin"),
        false => (Verb::Pin, "Pin"),
    };
    html! {
        div.buttons {
            button data-copy={ (site.program) " resume " (session.id()) } { "Copy resume command" }
            form data-verb=(pin) { button #pin { (pin_label) } }
            form data-verb=(Verb::Delete) { button { "Delete" } }
        }
    }
}

fn figures(session: &Session) -> Markup {
    let tokens = session.tokens().total();
    let facts = [
        ("Cost", money::explained(&session.cost)),
        ("Tokens", (tokens > 0).then(|| human::tokens(tokens))),
        ("Model", session.model().map(String::from)),
        ("Started", Some(session.started().on_screen())),
        ("Lasted", Some(human::span(session.duration()))),
        ("Folder", session.folder().map(String::from)),
        ("Machine", session.machine().map(String::from)),
        ("Id", Some(session.id().to_string())),
    ];
    html! {
        dl { @for (name, value) in facts { @if let Some(value) = value { dt { (name) } dd { (value) } } } }
    }
}

fn labels(overview: &Overview, session: &Session) -> Markup {
    let note = overview.notes.iter().find(|note| note.message.is_none());
    let note = note.map(|note| Redactor::masking().filter(&note.text));
    html! {
        form.field data-verb=(Verb::Rename) {
            input #name name="text" value=[&session.header.name.value] aria-label="Name" placeholder="Name" autocomplete="off";
            button { "Rename" }
        }
        form.field data-verb=(Verb::Tag) {
            input #tag name="text" aria-label="New tag" placeholder="Tag" autocomplete="off" required;
            button { "Add" }
        }
        div.buttons {
            @for tag in session.tags() {
                form.tag data-verb=(Verb::Untag) {
                    a href=(Address::of("/").and("tag", tag)) { (tag) }
                    input type="hidden" name="text" value=(tag);
                    button aria-label={ "Remove the tag " (tag) } { "×" }
                }
            }
        }
        form.field data-verb=(Verb::Note) {
            textarea #note name="text" rows="2" aria-label="Note on this session" placeholder="Note" { (note.unwrap_or_default()) }
            button { "Save" }
        }
    }
}

fn lists(overview: &Overview) -> Markup {
    let id = overview.session.id();
    let link =
        |address: Address, text: &str| html! { a href=(address) { (line(text, LINE_CHARS)) } };
    let bookmarks = overview
        .notes
        .iter()
        .filter_map(|note| Some(link(Address::of_message(id, note.message?), &note.text)));
    let commits = overview.commits.iter().map(|(maker, commit)| {
        html! {
            @if let Some(hash) = &commit.hash { code { (hash) } " " }
            (link(Address::of_message(*maker, commit.message), &commit.subject))
        }
    });
    let pull_requests = overview.pull_requests.iter().map(|(maker, request)| {
        let title = request.title.as_ref().unwrap_or(&request.url);
        link(Address::of_message(*maker, request.message), title)
    });
    let files = overview.files.iter().map(|(path, number)| {
        let name = tool::relative(path, overview.session.folder());
        let name = line(name, usize::MAX);
        html! {
            a href=(Address::of_message(id, *number)) title=(name) { (tool::file_name(&name)) } " "
            a.faint href=(Address::of_file(&name)) aria-label={ "History of " (name) } { "history" }
        }
    });
    let children = |are_subagents: bool| {
        let all = overview.children.iter();
        all.filter(move |child| child.header.supervisor().is_some() == are_subagents)
            .map(|child| link(Address::of_session(child.id()), &masked(child).caption()))
    };
    let summaries = overview.summaries.iter().map(|summary| {
        link(
            Address::of_message(id, summary.number),
            &summary.time.on_screen(),
        )
    });
    html! {
        (list("Bookmarks", bookmarks))
        (list("Commits", commits))
        (list("Pull requests", pull_requests))
        (list("Changed files", files))
        (list("Sub-agents", children(true)))
        (list("Forks", children(false)))
        (list("Compactions", summaries))
    }
}

fn list(title: &str, items: impl Iterator<Item = Markup>) -> Markup {
    let items: Vec<_> = items.collect();
    html! {
        @if !items.is_empty() {
            details open[items.len() <= MOST_UNFOLDED] {
                summary { (title) " " small { (items.len()) } }
                ul {
                    @for item in items.iter().take(MOST_ITEMS) { li { (item) } }
                    @if items.len() > MOST_ITEMS { li { "and " (items.len() - MOST_ITEMS) " more" } }
                }
            }
        }
    }
}

fn downloads(session: &Session) -> Markup {
    let day = session.started().local().date_naive();
    let stem = format!("{day}-{}", slug(&session.caption()));
    let formats = [
        ("md", "Markdown", "With secrets masked"),
        ("html", "HTML", "With secrets masked"),
        ("jsonl", "JSON lines", "Exact, so with any secrets"),
    ];
    html! {
        h2 { "Export" }
        div.buttons {
            @for (extension, name, caveat) in formats {
                button data-export=(extension) data-name={ (stem) "." (extension) } title=(caveat) { (name) }
            }
        }
    }
}
