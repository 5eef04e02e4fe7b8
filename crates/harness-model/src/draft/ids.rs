//! Ids for tool calls.

/// Nine letters and digits, the only form of id that every endpoint accepts.
pub(crate) fn nine_characters(number: u64) -> String {
    const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    (0..9).map(|place| char::from(DIGITS[(number / 62u64.pow(place) % 62) as usize])).collect()
}
