//! Names that every provider accepts: at most 64 letters, digits, `_` and `-`.

use std::collections::HashMap;

use harness_workspace::checkpoint::Hash;

const MAX_LENGTH: usize = 64;
const HASH_LENGTH: usize = 8;

/// `mcp_SERVER_TOOL` for each distinct pair. A name that had to change, or that two pairs share, ends in a hash of its
/// own pair, so that a rule for one tool never passes to another.
pub(crate) fn assign(pairs: &[(&str, &str)]) -> Vec<String> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let plain: Vec<_> = pairs.iter().map(|(server, tool)| format!("mcp_{server}_{tool}")).collect();
    let hashed = pairs.iter().zip(&plain).map(|(pair, plain)| {
        let start = plain.chars().map(|c| if is_legal(c) { c } else { '_' }).take(MAX_LENGTH - HASH_LENGTH - 1);
        let hash = Hash::of(format!("{}:{}{}", pair.0.len(), pair.0, pair.1).as_bytes()).to_string();
        format!("{}_{}", start.collect::<String>(), &hash[..HASH_LENGTH])
    });
    let hashed: Vec<_> = hashed.collect();
    let mut uses = HashMap::<&str, usize>::new();
    plain.iter().chain(&hashed).for_each(|name| *uses.entry(name).or_default() += 1);
    let can_stay = |name: &str| name.len() <= MAX_LENGTH && name.chars().all(is_legal) && uses[name] == 1;
    plain.iter().zip(&hashed).map(|(plain, hashed)| if can_stay(plain) { plain } else { hashed }.clone()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn names_are_legal_and_distinct_whatever_the_order() {
        let mut random = fastrand::Rng::with_seed(6);
        let pieces = ["a", "b", "_", ".", "é", " ", "-", &"x".repeat(40)];
        for _ in 0..200 {
            let mut word = || (0..random.usize(..4)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let owned: BTreeSet<_> = (0..30).map(|_| (word(), word())).collect();
            let mut pairs: Vec<_> = owned.iter().map(|(server, tool)| (server.as_str(), tool.as_str())).collect();
            let names = assign(&pairs);
            assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), pairs.len());
            for name in &names {
                assert!(name.len() <= 64 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b)));
            }
            pairs.reverse();
            assert!(assign(&pairs).iter().rev().eq(&names));
        }
    }

    #[test]
    fn a_tool_cannot_take_the_hashed_name_of_another() {
        let hashed = assign(&[("s", "a.b")]).remove(0);
        let names = assign(&[("s", "a.b"), ("s", &hashed["mcp_s_".len()..]), ("s", "plain")]);
        assert_eq!((&names[0], names[1] == hashed, names[2].as_str()), (&hashed, false, "mcp_s_plain"));
    }
}
