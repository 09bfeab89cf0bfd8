//! Puts a price on a session's requests.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::model::{
    Cost, Extent, Period, PriceSource, Prices, Request, Session, Timestamp, Tokens,
};
use crate::store::Db;

/// Every time zone's days begin on a quarter of an hour.
const QUARTER_HOUR_MILLIS: i64 = 15 * 60 * 1000;

/// A run of one session's requests to one model, within one quarter of an hour.
pub struct Charge {
    /// `None` where neither the requests nor their session name one.
    pub model: Option<String>,
    /// Of the first request.
    pub time: Timestamp,
    pub tokens: Tokens,
    pub cost: Cost,
    pub sources: BTreeSet<PriceSource>,
}

/// The requests that count in a session.
pub fn requests_of(db: &Db, session: &Session) -> Result<Vec<Request>> {
    Ok(with_total(session, db.whole_requests(session.id())?))
}

/// Tokens that an agent reports only for the whole session are one more request, at its last activity.
pub fn with_total(session: &Session, mut requests: Vec<Request>) -> Vec<Request> {
    if extent_of(session) == Extent::Total {
        requests.push(Request {
            time: session.last_active(),
            tokens: session.header.reported,
            ..Request::default()
        });
    }
    requests
}

/// What a session itself was billed for in a period, given its own requests.
pub fn charges(
    prices: &Prices,
    session: &Session,
    own: Vec<Request>,
    period: Period,
) -> Vec<Charge> {
    let extent = extent_of(session);
    let mut requests = with_total(session, own);
    requests.retain(|request| period.contains(request.time));

    let quarter = |request: &Request| request.time.millis() / QUARTER_HOUR_MILLIS;
    let runs = requests.chunk_by(|a, b| a.model == b.model && quarter(a) == quarter(b));
    let mut charges = Vec::new();
    for run in runs {
        let model = run[0].model.as_deref().or(session.model());
        let tariff = prices.tariff(model);
        let mut charge = Charge {
            model: model.map(Into::into),
            time: run[0].time,
            tokens: Tokens::default(),
            cost: Cost::default(),
            sources: BTreeSet::new(),
        };
        for request in run {
            charge.tokens = charge.tokens.plus(request.tokens);
            match tariff.cost(request, extent) {
                Some((dollars, source)) => {
                    charge.cost.add_dollars(dollars);
                    charge.sources.insert(source);
                }
                None => charge.cost.add_unpriced(model),
            }
        }
        charges.push(charge);
    }
    charges
}

/// An agent that keeps a total for the session also keeps only totals for its side tasks.
pub fn extent_of(session: &Session) -> Extent {
    if session.header.reported == Tokens::default() {
        Extent::OneRequest
    } else {
        Extent::Total
    }
}

/// What a session cost, together with the sub-agents that worked for it.
pub fn cost_of(db: &Db, prices: &Prices, session: &Session) -> Result<Cost> {
    let subagents = db.owned_sessions(session.id())?;
    let mut cost = Cost::default();
    for member in std::iter::once(session).chain(&subagents) {
        for charge in charges(prices, member, db.whole_requests(member.id())?, Period::ALL) {
            cost.add(&charge.cost);
        }
    }
    Ok(cost)
}
