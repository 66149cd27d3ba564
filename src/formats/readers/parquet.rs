//! Parquet and GeoParquet.

use std::borrow::Cow;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::DateTime;
use parquet::basic::{LogicalType, TimeUnit, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FooterTail, ParquetMetaDataReader};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::serialized_reader::ReadOptionsBuilder;
use parquet::record::Field;
use parquet::schema::types::{SchemaDescPtr, Type};

use super::Emit;
use super::named::NamedRows;
use crate::formats::error::{ErrorKind, FormatError, Result};
use crate::formats::limits::{self, Allowance};
use crate::formats::values::number;

pub fn read(file: &File, expanded: &Allowance, emit: Emit) -> Result<()> {
    let options = ReadOptionsBuilder::new().with_parquet_schema(schema(file)?).build();
    let file = file.try_clone()?;
    let reader = guarded(|| SerializedFileReader::new_with_options(file, options))?;
    let metadata = reader.metadata();
    for group in metadata.row_groups() {
        let bytes = group.total_byte_size().unsigned_abs();
        Allowance::new("one row group", limits::UNPACKED_PART_BYTES).spend(bytes)?;
        // Runs of equal values take almost no bytes, so rows count too.
        expanded.spend(bytes.max(group.num_rows().unsigned_abs().saturating_mul(16)))?;
    }
    let geometry = geometry_column(&reader);
    let types = metadata.file_metadata().schema().get_fields();

    let mut rows = NamedRows::new(emit);
    let mut source = guarded(|| reader.get_row_iter(None))?;
    let mut line = 0;
    while let Some(row) = guarded(|| source.next().transpose())? {
        line += 1;
        let mut point = None;
        for ((name, value), kind) in row.get_column_iter().zip(types) {
            match value {
                Field::Bytes(wkb) if *name == geometry => point = Some(wkb_point(wkb.data())),
                Field::Null if *name == geometry => {}
                _ => rows.set(name, &text(value, kind))?,
            }
        }
        if let Some(ordinates) = &point {
            let mut ordinates = ordinates.iter().flatten().map(f64::to_string);
            rows.set("lon", &ordinates.next().unwrap_or_default())?;
            rows.set("lat", &ordinates.next().unwrap_or_default())?;
            ordinates.try_for_each(|height| rows.set("altitude_m", &height))?;
        }
        match point {
            Some(None) => rows.end_faulty_row(line, 1, "the geometry is not a point".to_owned())?,
            _ => rows.end_row(line)?,
        }
    }
    rows.flush()
}

/// The library builds a schema by recursion, so a deep one would overflow the stack and end the
/// process. Its elements are counted first, from the list that opens the footer.
fn schema(file: &File) -> Result<SchemaDescPtr> {
    let damaged = || ErrorKind::Malformed.because("the Parquet file is damaged or cut short");
    let end = file.metadata()?.len().checked_sub(8).ok_or_else(damaged)?;
    let mut tail = [0; 8];
    file.read_exact_at(&mut tail, end)?;
    let length = FooterTail::try_new(&tail).map_err(|_| damaged())?.metadata_length();
    let start = end.checked_sub(length as u64).ok_or_else(damaged)?;
    Allowance::new("the Parquet footer", 8 * limits::ROW_BYTES).spend(length as u64)?;
    let mut footer = vec![0; length];
    file.read_exact_at(&mut footer, start)?;

    // In Thrift: the version, then a list whose length is in its first byte or a varint after it.
    let elements = match footer[..] {
        [0x15, ..0x80, 0x19, short @ ..0xf0, ..] => usize::from(short >> 4),
        [0x15, ..0x80, 0x19, _, low @ ..0x80, ..] => usize::from(low),
        [0x15, ..0x80, 0x19, _, low, high, ..] => usize::from(low & 0x7f) | usize::from(high) << 7,
        _ => return Err(damaged()),
    };
    // The first element is the root.
    if elements > limits::COLUMNS + 1 {
        return Err(limits::exceeded("the number of columns", limits::COLUMNS));
    }
    let schema = guarded(|| ParquetMetaDataReader::decode_schema(&footer))?;
    if schema.columns().iter().any(|column| column.path().parts().len() > limits::NESTING) {
        return Err(limits::exceeded("the nesting of columns", limits::NESTING));
    }
    Ok(schema)
}

/// The library panics on types that it lacks, and on some damaged files.
fn guarded<T>(step: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let unreadable = |_| Err(ParquetError::General("it is damaged, or has an unusual type".into()));
    Ok(catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(unreadable)?)
}

fn geometry_column(reader: &impl FileReader) -> String {
    let entries = reader.metadata().file_metadata().key_value_metadata();
    let named = entries.into_iter().flatten().find(|entry| entry.key == "geo").and_then(|entry| {
        let geo: serde_json::Value = serde_json::from_str(entry.value.as_ref()?).ok()?;
        Some(geo["primary_column"].as_str()?.to_owned())
    });
    named.unwrap_or_else(|| "geometry".to_owned())
}

/// Longitude, latitude and perhaps height, from the well-known binary of a point.
fn wkb_point(wkb: &[u8]) -> Option<Vec<f64>> {
    let (&order, rest) = wkb.split_first()?;
    let (&kind, ordinates) = rest.split_first_chunk()?;
    let kind = if order == 0 { u32::from_be_bytes(kind) } else { u32::from_le_bytes(kind) };
    let count = match kind {
        1 | 2001 => 2,
        1001 | 3001 | 0x8000_0001 => 3,
        _ => return None,
    };
    let decode = if order == 0 { f64::from_be_bytes } else { f64::from_le_bytes };
    Some(ordinates.as_chunks().0.get(..count)?.iter().map(|&bytes| decode(bytes)).collect())
}

fn text<'a>(value: &'a Field, kind: &Type) -> Cow<'a, str> {
    let timestamp = match kind.get_basic_info().logical_type_ref() {
        Some(LogicalType::Timestamp(timestamp)) => Some(timestamp),
        _ => None,
    };
    let instant = |count: i64, per_ms: i64| {
        // One that is not adjusted to UTC needs a zone. So does INT96, whose writers disagree.
        let is_int96 = kind.is_primitive() && kind.get_physical_type() == Physical::INT96;
        let zone =
            if timestamp.map_or(!is_int96, |kind| kind.is_adjusted_to_u_t_c) { "Z" } else { "" };
        DateTime::from_timestamp_millis(count.div_euclid(per_ms))
            .map_or_else(|| count.to_string(), |time| format!("{:?}{zone}", time.naive_utc()))
    };
    match (value, timestamp.map(|timestamp| &timestamp.unit)) {
        (Field::Null, _) => "".into(),
        (Field::Str(text), _) => text.into(),
        (Field::Bytes(bytes), _) => str::from_utf8(bytes.data())
            .ok()
            .filter(|text| !text.contains('\0'))
            .map_or_else(|| hex::encode(bytes.data()).into(), Cow::from),
        (Field::Double(value), _) => number::float_text(*value).into(),
        (Field::Float(value), _) => value.to_string().into(),
        (&Field::TimestampMillis(count), _) | (&Field::Long(count), Some(TimeUnit::MILLIS)) => {
            instant(count, 1).into()
        }
        (&Field::TimestampMicros(count), _) | (&Field::Long(count), Some(TimeUnit::MICROS)) => {
            instant(count, 1000).into()
        }
        (&Field::Long(count), Some(TimeUnit::NANOS)) => instant(count, 1_000_000).into(),
        (Field::ListInternal(list), _) => {
            let items: Vec<_> =
                list.elements().iter().map(|item| text(item, element(kind))).collect();
            format!("[{}]", items.join(",")).into()
        }
        (other, _) => guarded(|| Ok(other.to_string())).unwrap_or_default().into(),
    }
}

/// The type of the values in a list, however deeply it is wrapped.
fn element(kind: &Type) -> &Type {
    match kind {
        Type::GroupType { fields, .. } if fields.len() == 1 => element(&fields[0]),
        _ => kind,
    }
}

impl From<ParquetError> for FormatError {
    fn from(error: ParquetError) -> Self {
        ErrorKind::Malformed.because(format!("the Parquet file cannot be read: {error}"))
    }
}
