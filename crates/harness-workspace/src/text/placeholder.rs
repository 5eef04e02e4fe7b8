//! Recognises a comment such as `// ... rest unchanged` that a model writes in place of text that it did not repeat.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

/// A file that gets this much shorter has lost much, however long it is.
const MANY_LINES: usize = 20;
const MAX_COMMENT_BYTES: usize = 200;
const COMMENT_STARTS: &[&str] = &[
    "//", "/*", "#", "--", ";", "%", "{-", "{/*", "{#", "' ", "\" ", "'''", "\"\"\"", "!", "*", "_", "::", "…", "[",
    "(", "<",
];
/// Comments that are only an ellipsis. Outside a comment, one is code in Python.
const BARE: &[&str] = &["//…", "#…", "/*…*/", "{/*…*/}", "<!--…-->", "--…", ";…", "%…", "(*…*)", "[…]"];

/// These match a comment's words, in lower case with single spaces, and `…` for any ellipsis.
static PHRASES: LazyLock<Regex> = LazyLock::new(|| {
    let rest = "(rest|remainder|remaining|existing|previous|original|other|others|unchanged|earlier|old|same|more|\
        everything|all)";
    let code = "(code|file|contents?|text|lines?|functions?|methods?|class(es)?|module|implementations?|logic|\
        imports?|tests?|test cases|sections?|config|configuration|settings|styles?|css|html|markup|rules|routes|\
        definitions?|components?|document|script|body|handlers|helpers|entries|fields|properties|queries|chapters?)";
    let kept = "(unchanged|unmodified|untouched|intact|the same|same as (before|above|original|the original)|\
        as (before|is|it was|they were)|omitted|elided|truncated|snipped|not shown|not changed|no changes?( needed)?)";
    let word = r"([^ ]+ )";
    let filler =
        "((is|are|was|were|remains?|stays?|left|kept|goes|go|continues?|follows?|exactly|all|here|below|above) )*";
    let subject =
        format!("((the|your|all) )*{rest} (of )?(the |this |your )?({word}{{0,2}}{code} {word}{{0,3}}|else |it )?");
    let phrases = [
        // "… existing code …", "… f2 to f9 unchanged"
        format!("… ((the|your|keep|many|[0-9]+) )*({rest}|etc|and so on|snip) {word}*"),
        format!("… {word}*{kept} {word}*"),
        format!("{word}{{0,8}}({kept} |{rest} {word}{{0,3}}{code} )… "),
        // "the rest of the file stays the same", "other methods unchanged"
        format!("{subject}{filler}{kept} {filler}((from|as in|to) {word}{{1,3}})?"),
        format!("(the )?(rest|remainder) of {word}{{1,4}}{filler}{kept} {filler}"),
        format!("{word}?{code} ((to|through|and|[^ ]*[0-9_][^ ]*) )*{filler}{kept} {filler}"),
        format!("(rest|the rest|remainder|the remainder) of (the |this |your )?{word}{{0,2}}{code} {filler}"),
        format!("((the|your) )?(existing|previous|original|remaining|unchanged) {word}?{code} {filler}"),
        format!("other {word}?{code} (go |goes )?here "),
        format!("(keep|leave|insert) {subject}({kept} )?{filler}"),
        format!("{filler}{kept} {filler}(from here( on)? |{code} |(to|in) {subject})?"),
        format!("{word}*for brevity "),
    ];
    Regex::new(&format!("^((todo|note) )?({})$", phrases.join("|"))).expect("the pattern is valid")
});

/// The comment in `new` that stands for what it drops of `old`, if that is much.
pub fn placeholder_for_dropped_text<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    let [old_lines, new_lines] = [old, new].map(|text| lines(text).collect::<Vec<_>>());
    let [in_old, in_new] = [&old_lines, &new_lines].map(|lines| lines.iter().collect::<HashSet<_>>());
    let dropped = old_lines.iter().filter(|line| !in_new.contains(line)).count();
    let lost = old_lines.len().saturating_sub(new_lines.len());
    if dropped.max(lost) * 2 <= old_lines.len() && lost < MANY_LINES {
        return None;
    }
    lines(new)
        .filter(|line| line.len() <= MAX_COMMENT_BYTES && !in_old.contains(line))
        .find(|line| is_placeholder(line))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// Such as `[...others, one]` in JavaScript.
fn is_spread(line: &str) -> bool {
    let Some((before, name)) = line.split_once("...") else { return false };
    let after = name.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    !before.contains(['/', '#', '<']) && after.len() < name.len() && !after.starts_with(' ') && !after.starts_with("..")
}

fn is_placeholder(line: &str) -> bool {
    let text = line.to_lowercase().replace("...", "…");
    if BARE.contains(&text.replace([' ', '.'], "").as_str()) {
        return true;
    }
    let is_remark =
        COMMENT_STARTS.iter().any(|start| text.starts_with(start)) && !line.ends_with(',') && !is_spread(line);
    let whole = text.strip_prefix("rem ").or(is_remark.then_some(&text));
    // After code, a word or two such as `// unchanged` speak of that line alone.
    let trailing = [" //", " /*", " #", " -- ", "<!--"].iter().filter_map(|start| Some(text.split_once(start)?.1));
    let trailing = trailing.filter(|comment| comment.contains(['…']) || comment.split_whitespace().count() > 2);
    // Prose has no comments, so there a line counts that speaks of the rest.
    let prose = Some(&*text).filter(|text| text.starts_with("rest of ") || text.starts_with("the rest"));
    whole.into_iter().chain(trailing).chain(prose).any(|comment| {
        let comment = comment.replace('…', " … ");
        let words = comment.split(|c: char| !c.is_alphanumeric() && c != '…' && c != '_');
        let mut words: Vec<_> = words.map(|word| word.trim_matches('_')).filter(|word| !word.is_empty()).collect();
        words.dedup();
        PHRASES.is_match(&(words.join(" ") + " "))
    })
}
