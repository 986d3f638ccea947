//! Sizes and times on the command line. Both need their unit.

use std::time::Duration;

fn quantity(text: &str, units: &[(&str, u64)], most: u64) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let unit = units.iter().find(|(name, _)| *name == unit);
    let (Ok(number @ 1..), Some((_, factor))) = (number.parse::<u64>(), unit) else {
        let names: Vec<_> = units.iter().map(|(name, _)| *name).collect();
        return Err(format!("expected a positive whole number, then one of {}", names.join(", ")));
    };
    number.checked_mul(*factor).filter(|&it| it <= most).ok_or("it is too large".into())
}

pub(crate) fn bytes(text: &str) -> Result<usize, String> {
    let units = [("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];
    quantity(text, &units, isize::MAX as u64).map(|bytes| bytes as usize)
}

/// NATS counts signed nanoseconds.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];
    quantity(text, &units, i64::MAX as u64 / 1_000_000_000).map(Duration::from_secs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_is_whole_positive_and_has_its_unit() {
        assert_eq!((bytes("3MiB"), duration("2h")), (Ok(3 << 20), Ok(Duration::from_secs(7200))));
        for text in ["", "8", "GiB", "0GiB", "-1GiB", "1.5GiB", "1GB", "99999999999TiB", "１GiB"] {
            assert!(bytes(text).is_err(), "{text}");
        }
        assert!(duration("1ms").is_err() && duration("999999d").is_err());
    }
}
