//! The controls that stay above a conversation.

use maud::{Markup, html};

use super::reading::Reading;

pub fn toolbar(reading: &Reading) -> Markup {
    let query = reading.query;
    html! {
        div.toolbar {
            form #find {
                input name="find" type="search" value=(query.find) aria-label="Find in this session"
                    placeholder="Find in this session  (f)" autocomplete="off";
                span #hit-count role="status" {}
                button type="button" data-do="previous-hit" aria-label="Previous hit" { "↑" }
                button type="button" data-do="next-hit" aria-label="Next hit" { "↓" }
            }
            button data-do="dialogue" aria-pressed=(query.view.is_some()) { "Dialogue only" }
            button data-do="expand" aria-pressed=(query.expand) { "Expand all" }
            button data-do="end" { "End" }
            button.narrow data-do="outline" aria-expanded="false" { "Prompts" }
            button.medium data-do="facts" aria-expanded="false" { "About" }
        }
    }
}
