//! Storing what a run found.

use sqlx::PgConnection;
use sqlx::postgres::types::PgRange;

use super::results::Side;
use super::runs::{self, Run};
use crate::analysis::linkage::{Linkage, Member, Pair, Span};
use crate::store::column;

const ROWS_A_STATEMENT: usize = 50_000;

/// Stores the result, with the decisions made up to now, in place of the one before.
pub async fn publish(
    connection: &mut PgConnection,
    run: &Run,
    found: &Linkage,
) -> sqlx::Result<()> {
    for (side, members) in [Side::Source, Side::Target].into_iter().zip(&found.members) {
        for (n, chunk) in members.chunks(ROWS_A_STATEMENT).enumerate() {
            add_members(connection, run.id, side, n * ROWS_A_STATEMENT, chunk).await?;
        }
    }
    for chunk in found.pairs.chunks(ROWS_A_STATEMENT) {
        add_pairs(connection, run.id, &found.members, chunk).await?;
    }
    super::lock(connection, run.linkage_id).await?;
    runs::finish(connection, run, &found.report).await?;
    // Until it has seen the run, the planner takes it for a row or two and joins in quadratic time.
    sqlx::query("ANALYZE linkage_members (run_id, side, place), linkage_pairs (run_id, source_place, target_place, confirmed)")
        .execute(&mut *connection)
        .await?;
    super::decisions::apply(connection, run).await
}

async fn add_members(
    connection: &mut PgConnection,
    run_id: i64,
    side: Side,
    first_place: usize,
    members: &[Member],
) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO linkage_members (run_id, side, place, trajectory_id, span, reason)
         SELECT $1, $2, $3 + n - 1, id, span, reason #>> '{}'
         FROM unnest($4::text[], $5::int8range[], $6::jsonb[]) WITH ORDINALITY m (id, span, reason, n)",
    )
    .bind(run_id)
    .bind(side)
    .bind(first_place as i64)
    .bind(column(members, |member| member.id.as_str()))
    .bind(column(members, |member| range(member.span)))
    .bind(column(members, |member| sqlx::types::Json(member.reason)))
    .execute(connection)
    .await
    .map(drop)
}

async fn add_pairs(
    connection: &mut PgConnection,
    run_id: i64,
    members: &[Vec<Member>; 2],
    pairs: &[Pair],
) -> sqlx::Result<()> {
    let mut insert = sqlx::query(
        "INSERT INTO linkage_pairs (run_id, source_place, source_id, source_claim,
             target_place, target_id, target_claim, linked, tied, score, probability)
         SELECT $1, * FROM unnest($2::bigint[], $3::text[], $4::int8range[],
             $5::bigint[], $6::text[], $7::int8range[], $8::bool[], $9::bool[], $10::float8[], $11::float8[])",
    )
    .bind(run_id);
    for (side, members) in members.iter().enumerate() {
        insert = insert
            .bind(column(pairs, |pair| pair.ends[side] as i64))
            .bind(column(pairs, |pair| members[pair.ends[side]].id.as_str()))
            .bind(column(pairs, |pair| range(pair.claims[side])));
    }
    insert
        .bind(column(pairs, |pair| pair.linked))
        .bind(column(pairs, |pair| pair.tied))
        .bind(column(pairs, |pair| pair.score))
        .bind(column(pairs, |pair| pair.probability))
        .execute(connection)
        .await
        .map(drop)
}

fn range(span: Span) -> PgRange<i64> {
    (span.start_ms..span.end_ms.saturating_add(1)).into()
}
