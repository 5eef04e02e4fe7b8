//! Changing bytes nearly always breaks JSON, and so never gets past the parser. These changes keep it valid.

use fastrand::Rng;
use serde_json::{Value, json};

/// Changes an input whose lines end in JSON objects. `None` leaves the change to the fuzzer.
pub fn mutate_json_lines(input: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut random = Rng::with_seed(seed.into());
    let mut lines: Vec<_> = str::from_utf8(input).ok()?.split('\n').map(str::to_owned).collect();
    let objects: Vec<_> = (0..lines.len()).filter(|&index| lines[index].ends_with('}')).collect();
    let (one, other) = (*random.choice(&objects)?, *random.choice(&objects)?);
    match random.u8(..10) {
        0..3 => return None,
        3 => drop(lines.remove(one)),
        4 => lines.swap(one, other),
        // An event is copied with the blank line that ends it.
        5 if lines.get(other + 1).is_some_and(String::is_empty) => lines.insert(one, format!("{}\n", lines[other])),
        5 => lines.insert(one, lines[other].clone()),
        _ => {
            let ((prefix, mut value), (_, mut donor)) = (split(&lines[one])?, split(&lines[other])?);
            change(descend(&mut value, &mut random), descend(&mut donor, &mut random).take(), &mut random);
            lines[one] = format!("{prefix}{value}");
        }
    }
    Some(lines.join("\n").into_bytes())
}

fn split(line: &str) -> Option<(&str, Value)> {
    let (prefix, object) = line.split_at(line.find('{')?);
    Some((prefix, serde_json::from_str(object).ok()?))
}

fn descend<'v>(value: &'v mut Value, random: &mut Rng) -> &'v mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len())).unwrap_or(0);
    if count == 0 || random.u8(..6) == 0 {
        return value;
    }
    let child = match value {
        Value::Object(fields) => fields.values_mut().nth(random.usize(..count)).unwrap(),
        list => &mut list[random.usize(..count)],
    };
    descend(child, random)
}

fn change(value: &mut Value, donated: Value, random: &mut Rng) {
    const TEXTS: &[&str] = &["", " ", "é", "🙂", "\n", "\0", "<think>", "</think>", "{", "}", "\"", "..", "/", ".0"];
    let numbers = [0, 1, random.u64(..40), u32::MAX.into(), i64::MAX as u64, u64::MAX - 1, u64::MAX];
    match (value, donated, random.u8(..5)) {
        (value, donated, 0) => *value = donated,
        (value, _, 1) => *value = random.choice([json!(null), json!([]), json!({}), json!(-1), json!(1e308)]).unwrap(),
        (Value::Number(number), ..) => *number = random.choice(numbers).unwrap().into(),
        (Value::Bool(flag), ..) => *flag = !*flag,
        (Value::String(text), _, 2) => text.truncate(crate::any_boundary(text, random)),
        (Value::String(text), ..) => text.insert_str(crate::any_boundary(text, random), random.choice(TEXTS).unwrap()),
        (Value::Array(items), donated, _) => items.push(items.first().cloned().unwrap_or(donated)),
        (Value::Object(fields), Value::Object(more), 2) => fields.extend(more),
        (Value::Object(fields), ..) => fields.retain(|_, _| random.u8(..4) > 0),
        (value, donated, _) => *value = donated,
    }
}
