//! Each dataset's table of stops or towers.

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgConnection, PgExecutor, PgPool};
use utoipa::ToSchema;

use super::column;
use crate::formats::{Site, SiteTable};
use crate::trajectory::Position;

const SITES_PER_STATEMENT: usize = 50_000;

/// A table of stops or towers.
#[derive(Debug, Clone, FromRow, Serialize, Deserialize, ToSchema)]
#[schema(as = SiteTable)]
pub struct Description {
    /// Goes up each time the table is replaced.
    #[schema(example = 1)]
    pub version: i32,
    /// Of the file as it was sent, in hexadecimal.
    #[schema(example = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08")]
    pub sha256: String,
    /// The import option `site` lists the columns that match these, in this order.
    #[schema(example = json!(["mcc", "net", "area", "cell"]))]
    pub key_columns: Vec<String>,
    pub numeric_keys: bool,
    /// A site counts once for each period of its service.
    #[sqlx(rename = "site_count")]
    #[schema(example = 5021)]
    pub sites: i64,
    pub updated_at: DateTime<Utc>,
}

pub async fn replace(
    connection: &mut PgConnection,
    dataset_id: i64,
    sha256: &str,
    table: &SiteTable,
) -> sqlx::Result<Description> {
    let description = sqlx::query_as(
        "INSERT INTO site_tables (dataset_id, sha256, key_columns, numeric_keys, site_count)
         VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (dataset_id) DO UPDATE SET version = site_tables.version + 1, sha256 = $2,
             key_columns = $3, numeric_keys = $4, site_count = $5, updated_at = now()
         RETURNING *",
    )
    .bind(dataset_id)
    .bind(sha256)
    .bind(table.key_columns())
    .bind(table.numeric_keys())
    .bind(table.sites().len() as i64)
    .fetch_one(&mut *connection)
    .await?;
    delete_sites(connection, dataset_id).await?;
    for sites in table.sites().chunks(SITES_PER_STATEMENT) {
        sqlx::query("INSERT INTO sites SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7)")
            .bind(dataset_id)
            .bind(column(sites, |site| site.key.as_str()))
            .bind(column(sites, |site| site.position.lon()))
            .bind(column(sites, |site| site.position.lat()))
            .bind(column(sites, |site| site.radius_m))
            .bind(column(sites, |site| site.valid_from))
            .bind(column(sites, |site| site.valid_until))
            .execute(&mut *connection)
            .await?;
    }
    Ok(description)
}

pub async fn describe(
    db: impl PgExecutor<'_>,
    dataset_id: i64,
) -> sqlx::Result<Option<Description>> {
    sqlx::query_as("SELECT * FROM site_tables WHERE dataset_id = $1 AND site_count > 0")
        .bind(dataset_id)
        .fetch_optional(db)
        .await
}

/// The table and its version. Call it in a snapshot.
pub async fn load(
    connection: &mut PgConnection,
    dataset_id: i64,
) -> sqlx::Result<Option<(SiteTable, i32)>> {
    let Some(table) = describe(&mut *connection, dataset_id).await? else { return Ok(None) };
    let sites = sqlx::query_as(
        "SELECT key, lon, lat, radius_m, valid_from, valid_until FROM sites WHERE dataset_id = $1",
    )
    .bind(dataset_id)
    .fetch(connection)
    .and_then(async |(key, lon, lat, radius_m, valid_from, valid_until)| {
        Ok(Site { key, position: position((lon, lat))?, radius_m, valid_from, valid_until })
    });
    let sites = sites.try_collect().await?;
    Ok(Some((SiteTable::new(table.key_columns, table.numeric_keys, sites), table.version)))
}

/// Every position that a site has had. The parts of a key of several columns have commas between.
pub async fn positions(pool: &PgPool, dataset_id: i64, key: &str) -> sqlx::Result<Vec<Position>> {
    let Some(table) = describe(pool, dataset_id).await? else { return Ok(Vec::new()) };
    let parts = key.splitn(table.key_columns.len(), ',').map(str::trim);
    let found = sqlx::query_as(
        "SELECT DISTINCT lon, lat FROM sites WHERE dataset_id = $1 AND key = $2 ORDER BY 1, 2",
    )
    .bind(dataset_id)
    .bind(Site::key_of(parts, table.numeric_keys))
    .fetch_all(pool)
    .await?;
    found.into_iter().map(position).collect()
}

fn position((lon, lat): (f64, f64)) -> sqlx::Result<Position> {
    Position::new(lon, lat).map_err(|error| sqlx::Error::Decode(error.field.into()))
}

/// False if the dataset has no table.
pub async fn delete(connection: &mut PgConnection, dataset_id: i64) -> sqlx::Result<bool> {
    let emptied = sqlx::query(
        "UPDATE site_tables SET site_count = 0 WHERE dataset_id = $1 AND site_count > 0",
    )
    .bind(dataset_id)
    .execute(&mut *connection)
    .await?;
    delete_sites(connection, dataset_id).await?;
    Ok(emptied.rows_affected() > 0)
}

async fn delete_sites(connection: &mut PgConnection, dataset_id: i64) -> sqlx::Result<()> {
    let query = sqlx::query("DELETE FROM sites WHERE dataset_id = $1").bind(dataset_id);
    query.execute(connection).await.map(drop)
}
