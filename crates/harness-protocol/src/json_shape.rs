//! Limits on JSON from outside, checked before it is parsed. A parsed value takes some forty times its least text.

const MAX_VALUES: usize = 1_000_000;

/// Each completes "It is …".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misshapen {
    #[error("nested more than {0} levels deep")]
    TooDeep(usize),
    #[error("over the limit of 1,000,000 values")]
    TooMany,
}

/// Whether `json` is valid is left to the parser.
pub fn check_json_shape(mut json: &[u8], max_depth: usize) -> Result<(), Misshapen> {
    let (mut depth, mut values) = (0_usize, 0);
    while let [byte, rest @ ..] = json {
        json = if *byte == b'"' { after_string(rest) } else { rest };
        match byte {
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if depth > max_depth {
            return Err(Misshapen::TooDeep(max_depth));
        } else if values > MAX_VALUES {
            return Err(Misshapen::TooMany);
        }
    }
    Ok(())
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_stands_outside_strings_counts() {
        assert_eq!(check_json_shape(br#"[{"[[\"[[": "\\"}, ["[["]]"#, 2), Ok(()));
        assert_eq!(check_json_shape(br#"["\\", [[]]]"#, 2), Err(Misshapen::TooDeep(2)));
        let list = |items: usize| format!("[{}0]", "0,".repeat(items - 1));
        assert_eq!(check_json_shape(list(MAX_VALUES).as_bytes(), 1), Ok(()));
        assert_eq!(check_json_shape(list(MAX_VALUES + 1).as_bytes(), 1), Err(Misshapen::TooMany));
    }
}
