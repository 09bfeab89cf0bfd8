//! Read-only SQL over views that stay as they are from one release to the next.

use chrono::SecondsFormat;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Session, Timestamp};
use crate::ops::shell::commits;
use crate::ops::shell::history::{HistoryRequest, PastRun, history};
use crate::ops::usage;
pub(crate) use crate::store::UserQuery;
use crate::store::{Db, Depth, DerivedView};

impl Archive {
    /// Refuses whatever is not one statement that only reads.
    pub(crate) fn prepare_sql<'a>(&self, sql: &'a str) -> Result<UserQuery<'a>> {
        let query = UserQuery::check(&self.home.store, sql)?;
        let db = self.home.store.read()?;
        for view in &query.derived_views {
            let sessions = db.sessions(&Filter::default(), Depth::WithSubagents, None)?;
            let mut each = sessions.iter();
            match view {
                DerivedView::Sessions => each.try_for_each(|one| add_session(&query, one))?,
                DerivedView::Requests => {
                    each.try_for_each(|one| self.add_requests(&query, &db, one))?
                }
                DerivedView::Commits => each.try_for_each(|one| add_commits(&query, &db, one))?,
                DerivedView::Commands => add_commands(&query, &db)?,
            }
        }
        Ok(query)
    }

    fn add_requests(&self, query: &UserQuery, db: &Db, session: &Session) -> Result<()> {
        for request in usage::requests_of(db, session)? {
            let model = request.model.as_deref().or(session.model());
            let tariff = self.home.config.prices.tariff(model);
            let cost = tariff.cost(&request, usage::extent_of(session));
            let tokens = request.tokens;
            query.add_row(
                DerivedView::Requests,
                &[
                    &session.id(),
                    &in_view(request.time),
                    &model,
                    &tokens.input,
                    &tokens.output,
                    &tokens.cache_read,
                    &tokens.cache_write,
                    &cost.map(|(dollars, _)| dollars),
                ],
            )?;
        }
        Ok(())
    }
}

/// Always of one length, so that times sort as text.
fn in_view(time: Timestamp) -> String {
    time.utc().to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn add_session(query: &UserQuery, session: &Session) -> Result<()> {
    let header = &session.header;
    query.add_row(
        DerivedView::Sessions,
        &[
            &session.id(),
            &session.native_id(),
            &session.agent(),
            &session.title(),
            &session.project(),
            &header.cwd,
            &header.branch,
            &session.model(),
            &header.machine,
            &in_view(session.started()),
            &in_view(session.last_active()),
            &header.parent.map(|link| link.id),
            &header.parent.map(|link| link.relation),
            &session.owner.unwrap_or(session.id()),
            &session.message_count(),
            &header.pinned.value,
            &session.is_foreign(),
            &session.is_conversation(),
        ],
    )
}

fn add_commands(query: &UserQuery, db: &Db) -> Result<()> {
    for PastRun { session, run } in history(db, &HistoryRequest::default())? {
        query.add_row(
            DerivedView::Commands,
            &[
                &session,
                &run.message,
                &in_view(run.time),
                &run.command,
                &run.cwd,
                &run.failed,
            ],
        )?;
    }
    Ok(())
}

fn add_commits(query: &UserQuery, db: &Db, session: &Session) -> Result<()> {
    for commit in commits::of_session(db, session.id())? {
        query.add_row(
            DerivedView::Commits,
            &[
                &session.id(),
                &commit.message,
                &in_view(commit.time),
                &commit.hash,
                &commit.subject,
            ],
        )?;
    }
    Ok(())
}
