//! The usual names of columns.

/// A part that a column can play.
pub struct Role {
    /// The option that names the column.
    pub option: &'static str,
    /// Names in their [`plain`] form, with spaces between, from the surest to the least sure.
    /// `*x` is any name that ends in `x`. Two columns in the same tier are for the user to settle.
    pub tiers: &'static [&'static str],
}

pub const ID: Role = Role {
    option: "id",
    tiers: &[
        "id",
        "trajectoryid trajid trackid entityid objectid userid user uid personid subscriber \
         subscriberid msisdn imsi imei deviceid device card cardid cardno cardnumber tokenid \
         vehicleid vehicle taxiid taxi medallion driverid bikeid mmsi icao24 icao flightid \
         aircraftid animalid tagid individualid identifier",
        "name callsign tripid featureid",
    ],
};
pub const TIME: Role = Role {
    option: "time",
    tiers: &[
        "time",
        "timestamp datetime dateandtime timeutc utctime timestamputc datetimeutc unixtime epoch \
         timestampms timems eventtime eventtimestamp recordedat trackedat",
        "t ts utc when *time *timestamp",
        "date",
    ],
};
pub const DATE: Role = Role { option: "date", tiers: &["date", "day *date"] };
pub const LON: Role = Role {
    option: "lon",
    tiers: &["lon", "longitude lng long londeg longitudedeg", "*longitude *lon *lng", "x"],
};
pub const LAT: Role =
    Role { option: "lat", tiers: &["lat", "latitude latdeg latitudedeg", "*latitude *lat", "y"] };
pub const LON_LAT: Role = Role { option: "lon_lat", tiers: &["lonlat lnglat geometry geom wkt"] };
pub const LAT_LON: Role = Role { option: "lat_lon", tiers: &["latlon latlng latlong"] };
pub const SITE: Role = Role {
    option: "site",
    tiers: &[
        "site siteid stop stopid station stationid gate gateid tower towerid cell cellid antenna \
         antennaid locationid",
    ],
};
pub const ALTITUDE: Role = Role {
    option: "altitude",
    tiers: &[
        "altitudem",
        "altm elevationm heightm ele altitudeft altft altitudefeet elevationft flightlevel",
        "altitude alt elevation",
    ],
};
pub const ACCURACY: Role =
    Role { option: "accuracy", tiers: &["accuracym", "radiusm horizontalaccuracy"] };

pub const SITE_KEY: Role = Role { option: "key", tiers: &[SITE.tiers[0], "id key", "code name"] };
pub const RADIUS: Role = Role { option: "radius", tiers: &["radiusm rangem accuracym"] };
pub const VALID_FROM: Role =
    Role { option: "valid_from", tiers: &["validfrom startdate dateoffirstservice"] };
pub const VALID_UNTIL: Role =
    Role { option: "valid_until", tiers: &["validuntil validto enddate dateoflastservice"] };

/// The words that mark the two ends of a trip, as in `pickup_latitude` or `lat_end`.
pub const TRIP_ENDS: [[&str; 2]; 7] = [
    ["pickup", "dropoff"],
    ["start", "end"],
    ["origin", "destination"],
    ["departure", "arrival"],
    ["entry", "exit"],
    ["tapin", "tapout"],
    ["boarding", "alighting"],
];

/// A name without its case, spaces and punctuation.
pub fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Role {
    /// The first tier that has this plain name.
    pub fn tier(&self, name: &str) -> Option<usize> {
        let fits =
            |known: &str| known.strip_prefix('*').map_or(known == name, |end| name.ends_with(end));
        self.tiers.iter().position(|tier| tier.split(' ').any(fits))
    }
}

/// Whether a cell with this plain text is likely to be in a header.
pub fn is_known(name: &str) -> bool {
    let roles = [ID, TIME, DATE, LON, LAT, LON_LAT, LAT_LON, SITE];
    // Most cells are numbers, and this spares them the search.
    name.contains(char::is_alphabetic) && roles.iter().any(|role| role.tier(name).is_some())
}
