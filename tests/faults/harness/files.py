"""Files of one record, or one id, that are large in just one way."""

import gzip
import io
import json
import random
import zipfile

import pyarrow  # type: ignore[import-untyped]
import pyarrow.parquet  # type: ignore[import-untyped]

from harness import city

MIB = 1 << 20
HEADER, ROW = b"id,time,lon,lat", b"a,1700000000,10,50"
TABLE = HEADER + b"\n" + ROW + b"\n"
# With this much that does not compress, a file may expand to well over 1 GiB.
BALLAST = random.Random(1).randbytes(16 * MIB)


def archive(members: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        for number in range(members):
            zipped.writestr(f"{number}.csv", TABLE)
    return file.getvalue()


def wrapped(depth: int) -> bytes:
    return gzip.compress(wrapped(depth - 1)) if depth else TABLE


def expanding(mib: int, plain_mib: int = 0) -> bytes:
    """A header and `mib` MiB of rows, of which `plain_mib` are not compressed.

    Members of a gzip may be concatenated, which saves compressing it all.
    """
    row = ROW + b"," + b"x" * (MIB - len(ROW) - 2) + b"\n"
    plain, packed = gzip.compress(row, 0) * plain_mib, gzip.compress(row) * (mib - plain_mib)
    return gzip.compress(HEADER + b",note\n") + plain + packed


def expanding_by(factor: int) -> bytes:
    """To within one part in 200."""
    sizes = [len(expanding(1, plain_mib)) - len(expanding(0)) for plain_mib in (0, 1)]
    packed_mib = 2 * (factor * sizes[1] - MIB) // (MIB - factor * sizes[0])
    return expanding(2 + packed_mib, 2)


def wide(columns: int) -> bytes:
    extra = range(columns - 4)
    return HEADER + b"".join(b",c%d" % n for n in extra) + b"\n" + ROW + b",0" * len(extra)


def long_line(size: int) -> bytes:
    return HEADER + b",note\n" + (ROW + b",").ljust(size, b"x") + b"\n"


def long_item(size: int) -> bytes:
    item = json.dumps({"id": "a", "time": city.START_S, "lon": 10, "lat": 50, "note": ""}).encode()
    return b"[" + item[:-2].ljust(size - 2, b"x") + b'"}]'


def nested_json(depth: int) -> bytes:
    fields = b'{"id":"a","time":1700000000,"lon":10,"lat":50,"deep":'
    return fields + b'{"a":' * (depth - 1) + b"1" + b"}" * depth


def nested_xml(depth: int) -> bytes:
    point = b'<trkpt lon="10" lat="50"><time>2024-01-01T00:00:00Z</time></trkpt>'
    track = b"<trk><name>a</name><trkseg>" + point + b"</trkseg></trk>"
    return b"<gpx>" + track + b"<x>" * (depth - 1) + b"</x>" * (depth - 1) + b"</gpx>"


def long_placemark(size: int) -> bytes:
    time = b"<TimeStamp><when>2024-01-01T00:00:00Z</when></TimeStamp>"
    point = b"<Point><coordinates>10,50</coordinates></Point>"
    start = b"<Placemark><name>a</name>" + time + point + b"<description>"
    return b"<kml>" + start.ljust(size, b"x") + b"</description></Placemark></kml>"


def parquet(rows: int, **columns: object) -> bytes:
    """One row group, with a page for each large value."""
    record = {"id": "a", "time": city.START_S, "lon": 10.0, "lat": 50.0}
    table = pyarrow.table({name: [value] * rows for name, value in record.items()} | columns)
    file = io.BytesIO()
    settings = {"use_dictionary": False, "write_batch_size": 1, "store_schema": False}
    pyarrow.parquet.write_table(table, file, compression="zstd", **settings)
    return file.getvalue()


def nested_parquet(depth: int) -> bytes:
    value: object = 1
    for _ in range(depth - 1):
        value = {"a": value}
    return parquet(1, deep=[value])


def wide_parquet(columns: int) -> bytes:
    return parquet(1, **{f"c{n}": [0] for n in range(columns - 4)})


def large_row_group(mib: int) -> bytes:
    noise = [BALLAST[n * MIB :][: MIB // 2].hex() for n in range(16)]
    notes = [pyarrow.array(noise), *[pyarrow.array(["x" * MIB])] * (mib - len(noise))]
    return parquet(mib, note=pyarrow.chunked_array(notes))


def large_sheet(mib: int) -> bytes:
    """A workbook whose sheet has `mib` MiB of comments before its cells."""
    file = io.BytesIO()
    cell = b'<c t="inlineStr"><is><t>%b</t></is></c>'
    rows = [b"".join(cell % text for text in row.split(b",")) for row in (HEADER, ROW)]
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = f'<Relationships><Relationship Id="a" Type="{office}/%s" Target="%s"/></Relationships>'
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("ballast", BALLAST)
        book.writestr("_rels/.rels", links % ("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", links % ("worksheet", "worksheets/a.xml"))
        sheets = '<sheets><sheet name="a" sheetId="1" r:id="a"/></sheets>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}">{sheets}</workbook>')
        with book.open("xl/worksheets/a.xml", "w") as sheet:
            sheet.write(b"<worksheet>")
            for _ in range(mib):
                sheet.write(b"<!--".ljust(MIB - 3, b"x") + b"-->")
            sheet.write(b"<sheetData><row>%b</row><row>%b</row></sheetData>" % tuple(rows))
            sheet.write(b"</worksheet>")
    return file.getvalue()


def one_id(records: int, name: bytes = b"fourteen-bytes") -> bytes:
    """A record a second. Each million goes over the same times again, further north."""
    rows = [b"%b,%d,10,@\n" % (name, city.START_S + n) for n in range(min(records, 10**6))]
    counts = [min(10**6, records - first) for first in range(0, records, 10**6)]
    parts = [b"".join(rows[:count]).replace(b"@", b"%d" % lat) for lat, count in enumerate(counts)]
    return b"".join([HEADER, b"\n", *parts])


def one_wide_id(records: int) -> bytes:
    """With 996 attributes, all empty."""
    return wide(1000).split(b"\n")[0] + (b"\n" + ROW + b"," * 996) * records
