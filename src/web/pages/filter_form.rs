//! The form with the filters that the command line also has.

use maud::{Markup, html};

use super::pieces::line;
use crate::archive::Archive;
use crate::error::Result;
use crate::web::address::TypedFilter;

const OPTION_CHARS: usize = 200;
const TIMES: &str = "Such as 2w, monday, 2026-04 or 2026-04-02";

/// `own_fields` are those that only this page has.
pub fn filter_form(archive: &Archive, typed: &TypedFilter, own_fields: Markup) -> Result<Markup> {
    let projects = archive.project_names()?.into_iter();
    let projects = projects.map(|name| line(&name, OPTION_CHARS));
    let projects = projects.map(|name| (name.clone(), name));
    let agents = archive.agents_held()?.into_iter();
    let agents = agents.map(|agent| (agent.to_string(), agent.product().to_owned()));
    let further = [
        ("tag", "Tag", &typed.tag),
        ("branch", "Branch", &typed.branch),
        ("model", "Model", &typed.model),
        ("machine", "Machine", &typed.machine),
        ("file", "Changed file", &typed.file),
    ];
    let is_pinned = typed.pinned == Some(true);
    let has_further = is_pinned || further.iter().any(|(_, _, value)| !value.is_empty());
    Ok(html! {
        form.filters aria-label="Filters" {
            (own_fields)
            (choice("project", "All projects", &typed.project, projects))
            (choice("agent", "All agents", &typed.agent, agents))
            input name="since" value=(typed.since) aria-label="Since" placeholder="Since" title=(TIMES) list="times";
            input name="until" value=(typed.until) aria-label="Until" placeholder="Until" title=(TIMES) list="times";
            details open[has_further] {
                summary { "More" }
                div {
                    @for (name, label, value) in further {
                        input name=(name) value=(value) aria-label=(label) placeholder=(label);
                    }
                    label { input type="checkbox" name="pinned" value="true" checked[is_pinned]; " Pinned" }
                }
            }
        }
    })
}

/// For the pages that can show the team's sessions too.
pub fn team_fields(archive: &Archive, typed: &TypedFilter) -> Result<Markup> {
    Ok(html! {
        @if archive.is_in_team()? {
            label { input type="checkbox" name="team" value="true" checked[typed.team == Some(true)]; " Team" }
            input name="author" value=(typed.author) aria-label="Author" placeholder="Author";
        }
    })
}

/// A choice of one value, or of none. Each option is a value with its label.
pub fn choice(
    name: &str,
    label_of_none: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (String, String)>,
) -> Markup {
    let mut options = Vec::from_iter(options);
    // An address may have one that the form would not offer, such as a whole path.
    if !chosen.is_empty() && !options.iter().any(|(value, _)| value == chosen) {
        options.push((chosen.into(), chosen.into()));
    }
    html! {
        select name=(name) aria-label=(name) {
            option value="" { (label_of_none) }
            @for (value, label) in options {
                option value=(value) selected[value == chosen] { (label) }
            }
        }
    }
}
