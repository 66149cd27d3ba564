//! A trajectory as a row of `segments`, and back.

use bytes::BufMut;
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;

use crate::formats::Extent;
use crate::trajectory::{Attributes, InvalidValue, Position, Record, Time, Trajectory};

pub const COPY_STATEMENT: &str = "COPY segments FROM STDIN (FORMAT binary)";
/// The signature, flags and extension length that open a binary COPY.
pub const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const COPY_TRAILER: &[u8] = b"\xff\xff";

const COLUMN_COUNT: i16 = 15;
const POINT_BYTES: usize = 16;
const FLOAT4_TYPE_OID: i32 = 700;
const NULL_LENGTH: i32 = -1;

/// Writes one row in the format of binary COPY. A trajectory without records has none.
pub fn pack(
    out: &mut Vec<u8>,
    dataset_id: i64,
    version: i64,
    trajectory: &Trajectory,
) -> Option<Extent> {
    let records = trajectory.records();
    let extent = Extent::of(records)?;
    out.put_i16(COLUMN_COUNT);
    field(out, |out| out.put_i64(dataset_id));
    field(out, |out| out.put_slice(trajectory.id().as_bytes()));
    for number in [version].into_iter().chain(extent.times_ms) {
        field(out, |out| out.put_i64(number));
    }
    for degrees in extent.degrees() {
        field(out, |out| out.put_f64(degrees));
    }
    field(out, |out| {
        out.reserve(records.len() * POINT_BYTES);
        records.iter().for_each(|record| out.extend_from_slice(&pack_point(record)));
    });
    optional_floats(out, records, Record::altitude_m);
    optional_floats(out, records, Record::accuracy_m);
    match trajectory.attributes() {
        none if none.is_empty() => out.put_i32(NULL_LENGTH),
        attributes => field(out, |out| {
            serde_json::to_writer(out, attributes).expect("a map of texts is always JSON");
        }),
    }
    Some(extent)
}

/// Reads the columns `trajectory_id`, `points`, `altitudes_m`, `accuracies_m` and `attributes`.
pub fn unpack(row: &PgRow) -> sqlx::Result<Trajectory> {
    let damaged = |error: InvalidValue| sqlx::Error::Decode(error.field.into());
    let (points, _) = row.try_get::<&[u8], _>("points")?.as_chunks::<POINT_BYTES>();
    let mut records = Vec::with_capacity(points.len());
    for point in points {
        records.push(unpack_point(point).map_err(damaged)?);
    }
    type Setter = fn(Record, f64) -> Result<Record, InvalidValue>;
    let setters: [(_, Setter); 2] =
        [("altitudes_m", Record::with_altitude_m), ("accuracies_m", Record::with_accuracy_m)];
    for (column, set) in setters {
        let values = row.try_get::<Option<Vec<f32>>, _>(column)?.unwrap_or_default();
        for (record, value) in records.iter_mut().zip(values).filter(|(_, v)| !v.is_nan()) {
            *record = set(*record, value.into()).map_err(damaged)?;
        }
    }
    let attributes: Option<Json<Attributes>> = row.try_get("attributes")?;
    let id: &str = row.try_get("trajectory_id")?;
    Ok(Trajectory::with_attributes(id, records, attributes.unwrap_or_default().0))
}

fn pack_point(record: &Record) -> [u8; POINT_BYTES] {
    let (lon, lat) = record.position.e7();
    let place = u64::from(lon.cast_unsigned()) << 32 | u64::from(lat.cast_unsigned());
    (i128::from(record.time.unix_ms()) << 64 | i128::from(place)).to_be_bytes()
}

fn unpack_point(point: &[u8; POINT_BYTES]) -> Result<Record, InvalidValue> {
    let bits = i128::from_be_bytes(*point);
    let position = Position::from_e7((bits >> 32) as i32, bits as i32)?;
    Ok(Record::new(Time::from_unix_ms((bits >> 64) as i64)?, position))
}

/// A `real[]` with NaN for the records that have no value, or null if none has.
fn optional_floats(out: &mut Vec<u8>, records: &[Record], value: impl Fn(&Record) -> Option<f32>) {
    if records.iter().all(|record| value(record).is_none()) {
        return out.put_i32(NULL_LENGTH);
    }
    field(out, |out| {
        let (dimensions, has_nulls, lower_bound) = (1, 0, 1);
        for word in [dimensions, has_nulls, FLOAT4_TYPE_OID, records.len() as i32, lower_bound] {
            out.put_i32(word);
        }
        for record in records {
            field(out, |out| out.put_f32(value(record).unwrap_or(f32::NAN)));
        }
    });
}

/// Writes a value after its length.
fn field(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.put_i32(0);
    let start = out.len();
    write(out);
    // Postgres refuses a field of this length, as it does any over a gigabyte.
    let length = i32::try_from(out.len() - start).unwrap_or(i32::MAX);
    out[start - 4..start].copy_from_slice(&length.to_be_bytes());
}
