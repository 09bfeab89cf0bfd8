//! Listing sessions in other orders than by their activity.

use std::cmp::Reverse;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Session};
use crate::store::Depth;

/// What a list is sorted by. The latest or greatest comes first, and titles go from A to Z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum SortKey {
    #[default]
    Active,
    Started,
    Duration,
    Messages,
    Tokens,
    Cost,
    Title,
}

#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub key: SortKey,
    pub is_reversed: bool,
}

impl Archive {
    /// The first sessions in this order. Of equal ones, the more recently active comes first.
    pub(crate) fn list_in_order(
        &self,
        filter: &Filter,
        depth: Depth,
        order: Order,
        limit: Option<usize>,
    ) -> Result<Vec<Session>> {
        if order.key == SortKey::Active && !order.is_reversed {
            return self.list_up_to(filter, depth, limit);
        }
        let mut sessions = self.list_up_to(filter, depth, None)?;
        match order.key {
            SortKey::Active => {}
            SortKey::Started => sessions.sort_by_key(|session| Reverse(session.started())),
            SortKey::Duration => sessions.sort_by_key(|session| Reverse(session.duration())),
            SortKey::Messages => sessions.sort_by_key(|session| Reverse(session.messages)),
            SortKey::Tokens => sessions.sort_by_key(|session| Reverse(session.tokens().total())),
            SortKey::Title => {
                sessions.sort_by_cached_key(|session| session.caption().to_lowercase())
            }
            SortKey::Cost => {
                self.add_costs(&mut sessions)?;
                sessions.sort_by(|a, b| b.cost.compare(&a.cost));
            }
        }
        if order.is_reversed {
            sessions.reverse();
        }
        sessions.truncate(limit.unwrap_or(usize::MAX));
        Ok(sessions)
    }
}
