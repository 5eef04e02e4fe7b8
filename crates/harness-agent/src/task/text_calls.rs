//! Finds the tool calls that a model wrote into its answer, because it or its server missed the API's form.

use std::ops::Range;
use std::sync::LazyLock;

use harness_model::{Block, Message, Reply, Stop, ToolCall};
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::catalog::ToolKind;

const MAX_CALLS: usize = 64;
const OPENING_TAGS: [&str; 3] = ["<tool_call>", "<function_calls>", "[TOOL_CALLS]"];
const CLOSING_TAGS: [&str; 2] = ["</tool_call>", "</function_calls>"];
const NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "function"];
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "parameters", "args", "input"];
const OTHER_KEYS: [&str; 2] = ["type", "id"];
const MALFORMED: &str = "This call was written as text and is malformed or unfinished, so it did not run. \
    Send it again as a tool call, with one JSON object as its arguments.";

/// How one dialect of XML writes a call: what opens and closes it, and the same for an argument.
const XML_DIALECTS: [[&str; 4]; 2] = [
    ["<function=", "</function>", "<parameter=", "</parameter>"],
    ["<invoke name=", "</invoke>", "<parameter name=", "</parameter>"],
];

/// What the text of a reply amounts to.
#[derive(Debug, PartialEq)]
pub(super) enum Reading {
    /// It has no call, or only examples.
    Answer,
    /// It is in effect these calls, after this many bytes of words.
    Calls(usize, Vec<ToolCall>),
    /// It may be a call of this tool, and may be an example.
    Unclear(String),
}

/// Calls that follow each other in the text.
#[derive(Default)]
struct Passage {
    calls: Vec<ToolCall>,
    range: Range<usize>,
    /// The letters and digits of each call, without its tags.
    spellings: Vec<String>,
    /// It has the markup of a chat template, which has no other use.
    is_tagged: bool,
    is_fenced: bool,
    /// It follows words on its line, and no tag opens it.
    is_mid_line: bool,
    /// Its fence holds other lines too.
    is_among_code: bool,
}

/// Turns the text of a reply into calls, if that is what it is.
pub(super) fn recover(reply: &mut Reply, system: &str, history: &[Message]) {
    if reply.calls().next().is_some() || !matches!(reply.stop, Stop::Finished | Stop::Length) {
        return;
    }
    let text = reply.text();
    let Reading::Calls(words, calls) = read(&text, system, history) else { return };
    // Words after a call were written without its result, so they are dropped.
    let said = Some(text[..words].trim_end().to_owned()).filter(|said| !said.is_empty());
    reply.blocks.retain(|block| !matches!(block, Block::Text { .. }));
    reply.blocks.extend(said.map(|text| Block::Text { text, opaque: None }));
    reply.blocks.extend(calls.into_iter().map(Block::Call));
}

pub(super) fn read(text: &str, system: &str, history: &[Message]) -> Reading {
    static ILLUSTRATES: LazyLock<Regex> =
        LazyLock::new(|| words(r"(for|an) example|example( of|:)|for instance|e\.g|looks? like|is written (as|like)"));
    static HEDGES: LazyLock<Regex> =
        LazyLock::new(|| words(r"such as|would|could|might|not|never|(do|wo|should)n['’]t|format|syntax"));
    static ANNOUNCES: LazyLock<Regex> = LazyLock::new(|| {
        words(r"(I|we)('ll|’ll| will| need to| am going to)|let me|let's|use the following|(tool|function) call:")
    });
    let mut passages = passages(text);
    drop_quoted(&mut passages, system, history);
    let (Some(first), Some(last)) = (passages.first(), passages.last()) else { return Reading::Answer };
    let (start, end) = (first.range.start, last.range.end);
    let between = passages.windows(2).map(|pair| &text[pair[0].range.end..pair[1].range.start]);
    let prose = [&text[..start]].into_iter().chain(between).chain([&text[end..]]).collect::<Vec<_>>().join("\n");
    let is_at_an_end = text[..start].trim().is_empty() || text[end..].trim().is_empty();
    let is_bare = passages.iter().all(|passage| !passage.is_fenced);
    let is_tagged = is_bare && passages.iter().all(|passage| passage.is_tagged);
    let is_among_code = passages.iter().any(|passage| passage.is_among_code);
    let calls: Vec<_> = passages.into_iter().flat_map(|passage| passage.calls).collect();
    let is_alone = prose.trim().is_empty();
    let (is_example, is_announced) =
        (!is_alone && ILLUSTRATES.is_match(&prose), !is_alone && ANNOUNCES.is_match(&prose));
    let only_looks = calls.iter().all(|call| ToolKind::meant_by(&call.name).is_some_and(ToolKind::only_looks));
    let is_likely = match is_example {
        true => is_at_an_end && (is_tagged || is_announced),
        false => is_at_an_end || is_tagged || is_announced,
    };
    let is_meant = is_alone || (is_tagged || is_announced) && !HEDGES.is_match(&prose);
    let is_certain = !is_example && !is_among_code && (only_looks || is_at_an_end && is_meant);
    if is_likely && is_certain && calls.len() <= MAX_CALLS {
        Reading::Calls(start, calls)
    } else if is_likely || !is_example && calls.iter().any(|call| ToolKind::meant_by(&call.name).is_some()) {
        Reading::Unclear(calls[0].name.clone())
    } else {
        Reading::Answer
    }
}

fn words(alternatives: &str) -> Regex {
    Regex::new(&format!(r"(?i)(^|[^a-z])({alternatives})([^a-z]|$)")).expect("the pattern is fixed")
}

/// A model that repeats a file or a page does not thereby make the calls in it.
fn drop_quoted(passages: &mut Vec<Passage>, system: &str, history: &[Message]) {
    let given = history.iter().filter_map(|message| match message {
        Message::User(content) => Some(&*content.text),
        Message::ToolResult(result) => Some(&*result.content.text),
        Message::Assistant(_) => None,
    });
    for source in given.chain([system]) {
        if passages.is_empty() {
            return;
        }
        let source = spelling(source);
        passages.retain(|passage| !passage.spellings.iter().any(|call| !call.is_empty() && source.contains(call)));
    }
}

/// What a quotation keeps, whatever happens to its layout, comment signs and escapes.
fn spelling(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).collect()
}

/// Each part of the text is scanned once or twice, whatever it holds.
fn passages(text: &str) -> Vec<Passage> {
    static UNTAGGED_START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"<function=|<invoke name=|(\[ *|[a-z]+_[a-z_]+ *)?\{[ \r\n]*("|$)"#).expect("the pattern is fixed")
    });
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(line) = text[at..].split_inclusive('\n').next().filter(|_| found.len() <= MAX_CALLS) {
        let fence = line.trim_start();
        let fence = &fence[..fence.len() - fence.trim_start_matches(['`', '~']).len()];
        let is_fenced = fence.len() >= 3;
        let is_plain = |&start: &usize| line[..start].matches('`').count() % 2 == 0 && !line.starts_with('>');
        let tag = OPENING_TAGS.iter().find_map(|tag| line.find(tag)).filter(is_plain);
        let column = tag.or_else(|| UNTAGGED_START.find(line).map(|it| it.start()).filter(is_plain)).unwrap_or(0);
        let start = at + if is_fenced { line.len() } else { column };
        let is_mid_line = !is_fenced && tag.is_none() && !line[..column].trim().is_empty();
        let mut passage = Passage { is_fenced, is_mid_line, ..Passage::default() };
        let mut end = text.len() - passage.take_calls(&text[start..]).len();
        if is_fenced {
            let (inside, after) = text[end..].split_once(fence).unwrap_or((&text[end..], ""));
            if !inside.trim().is_empty() {
                passage = Passage::among_code(&text[start..end + inside.len()]);
            }
            end = text.len() - after.len();
        }
        passage.range = if is_fenced { at } else { start }..end;
        at = if passage.calls.is_empty() { end.max(at + line.len()) } else { end };
        found.extend(Some(passage).filter(|passage| !passage.calls.is_empty()));
    }
    found
}

impl Passage {
    /// Code has JSON and XML of its own, but no line that is a tool's name and then its arguments.
    fn among_code(code: &str) -> Self {
        let mut passage = Self { is_fenced: true, is_among_code: true, ..Self::default() };
        let line = code.lines().find(|line| passage.take_named(line.trim_start()).is_some());
        passage.spellings.extend(line.map(spelling));
        passage
    }

    /// Reads the calls that `text` starts with, and returns what follows the part that it looked at.
    fn take_calls<'a>(&mut self, mut text: &'a str) -> &'a str {
        while self.calls.len() <= MAX_CALLS {
            let start = if self.calls.is_empty() { text.trim_start_matches([' ', '\t']) } else { text.trim_start() };
            let tagged = OPENING_TAGS.iter().find_map(|tag| start.strip_prefix(tag)).map(str::trim_start);
            let (body, before) = (tagged.unwrap_or(start), self.calls.len());
            let rest = self.take_xml(body).or_else(|| self.take_json(body, tagged.is_some()));
            let rest = rest.or_else(|| self.take_patch(body)).or_else(|| self.take_named(body));
            let rest = rest.or_else(|| self.take_other(tagged?));
            let Some(rest) = rest else { break };
            if self.calls.len() == before {
                return if before == 0 { rest } else { text };
            }
            self.spellings.push(spelling(&body[..body.len() - rest.len()]));
            self.is_tagged |= tagged.is_some();
            text = CLOSING_TAGS.iter().find_map(|tag| rest.trim_start().strip_prefix(tag)).unwrap_or(rest);
        }
        text
    }

    fn take_xml<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let name_and_rest = |text: &'a str| text.split_once('>').map(|(name, rest)| (name.trim_matches('"'), rest));
        let [opening, closing, opens_argument, closes_argument] =
            XML_DIALECTS.into_iter().find(|[opening, ..]| text.starts_with(opening))?;
        let (name, mut rest) = name_and_rest(text[opening.len()..].split_inclusive('\n').next()?)?;
        if self.is_mid_line && ToolKind::meant_by(name).is_none() {
            return None;
        }
        rest = &text[rest.as_ptr() as usize - text.as_ptr() as usize..];
        let mut arguments = Map::new();
        while let Some(argument) = rest.trim_start().strip_prefix(opens_argument) {
            let whole = name_and_rest(argument).and_then(|(key, rest)| Some((key, rest.split_once(closes_argument)?)));
            let Some((key, (value, after))) = whole else {
                rest = "";
                break;
            };
            // The template puts one line break on each side of a value.
            let value = value.strip_prefix('\n').map_or(value, |value| value.strip_suffix('\n').unwrap_or(value));
            arguments.insert(key.to_owned(), value.into());
            rest = after;
        }
        let after = rest.trim_start().strip_prefix(closing);
        self.calls
            .push(after.map_or_else(|| malformed(name), |_| ToolCall::written(name, json!(arguments).to_string())));
        self.is_tagged = true;
        Some(after.unwrap_or(""))
    }

    fn take_json<'a>(&mut self, text: &'a str, is_tagged: bool) -> Option<&'a str> {
        let first_key = text.strip_prefix('[').map_or(text, str::trim_start).strip_prefix('{')?.trim_start();
        let keys = NAME_KEYS.iter().chain(&ARGUMENT_KEYS).chain(&OTHER_KEYS);
        let first_key = first_key.strip_prefix('"')?;
        keys.into_iter().find(|key| first_key.strip_prefix(**key).is_some_and(|rest| rest.starts_with('"')))?;
        let (written, rest) = text.split_at(json_length(text));
        // The repairs that arguments get, such as for a raw line break in a string, serve the whole call too.
        let repaired = ToolCall::written("", format!("{{\"calls\": {written}}}"));
        let parsed = serde_json::from_str::<Value>(&repaired.arguments).unwrap_or_default()["calls"].take();
        let calls = match &parsed {
            Value::Null => name_in(written).map(|name| vec![malformed(name)]),
            Value::Array(calls) => calls.iter().map(call_from).collect(),
            call => call_from(call).map(|call| vec![call]),
        };
        // Other JSON has a `name` too, so that of an unknown tool needs more to count as a call.
        let is_plain_call =
            !self.is_fenced && !self.is_mid_line && parsed.get("arguments").is_some_and(Value::is_object);
        let has_arguments = ARGUMENT_KEYS.iter().any(|key| written.contains(&format!("\"{key}\"")));
        let counts =
            |call: &ToolCall| is_tagged || is_plain_call || has_arguments && ToolKind::meant_by(&call.name).is_some();
        self.calls.extend(calls.filter(|calls| calls.iter().all(counts)).into_iter().flatten());
        Some(rest)
    }

    /// `run_command {"command": "ls"}`. Other agents' names, such as `list`, are too common in code to count.
    fn take_named<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (name, after_name) = split_name(text);
        let arguments = after_name.trim_start_matches(' ');
        ToolKind::named(name)
            .filter(|_| arguments.strip_prefix('{').is_some_and(|it| it.trim_start().starts_with('"')))?;
        let (arguments, rest) = arguments.split_at(json_length(arguments));
        self.calls.push(ToolCall::written(name, arguments.to_owned()));
        Some(rest)
    }

    fn take_patch<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        const END: &str = "\n*** End Patch";
        text.strip_prefix("*** Begin Patch")?;
        let (patch, rest) = text.split_at(text.find(END).map_or(text.len(), |at| at + END.len()));
        self.calls.push(ToolCall::written("apply_patch", json!({ "input": patch }).to_string()));
        Some(rest)
    }

    /// A form that is not read here, inside the tags of a call. Words that only mention a tag have no such body.
    fn take_other<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (name, after_name) = split_name(text);
        let is_call = after_name.trim_start().starts_with(['{', '(', '[', '<']) || text.is_empty();
        is_call.then(|| {
            let (body, rest) = text.split_once(CLOSING_TAGS[0]).unwrap_or((text, ""));
            self.calls.push(malformed(name_in(body).filter(|_| name.is_empty()).unwrap_or(name)));
            rest
        })
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

fn malformed(name: &str) -> ToolCall {
    ToolCall { fault: Some(MALFORMED.to_owned()), ..ToolCall::written(name, String::new()) }
}

fn call_from(value: &Value) -> Option<ToolCall> {
    let fields = value.get("function").and_then(Value::as_object).or(value.as_object())?;
    let is_known = |key: &String| [&NAME_KEYS[..], &ARGUMENT_KEYS, &OTHER_KEYS].concat().contains(&key.as_str());
    let name = NAME_KEYS.iter().find_map(|key| fields.get(*key)?.as_str()).filter(|_| fields.keys().all(is_known))?;
    let arguments = ARGUMENT_KEYS.iter().find_map(|key| fields.get(*key));
    Some(ToolCall::written(name, arguments.map(Value::to_string).unwrap_or_default()))
}

/// The tool that a call names, when the call cannot be parsed.
fn name_in(written: &str) -> Option<&str> {
    let mut words = written.split(['"', '\'']).skip_while(|word| !NAME_KEYS.contains(word));
    words.nth(2)
}

/// The length of the object or list that `text` starts with. One that never closes ends with its tag or the text.
fn json_length(text: &str) -> usize {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'<' | b'`' if !in_string => return at,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth == 1 => return at + 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        in_string ^= byte == b'"' && !escaped;
        escaped = in_string && byte == b'\\' && !escaped;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITE: &str = r#"{"name": "write_file", "arguments": {"path": "a"}}"#;
    const READ: &str = r#"{"name": "Read", "parameters": {"path": "a"}}"#;

    fn outcome(text: &str, history: &[Message]) -> String {
        match read(&text.replace("WRITE", WRITE).replace("READ", READ), "", history) {
            Reading::Answer => "answer".to_owned(),
            Reading::Unclear(_) => "unclear".to_owned(),
            Reading::Calls(_, calls) => {
                let shown =
                    |it: &ToolCall| format!("{} {}", it.name, it.fault.as_ref().map_or(&*it.arguments, |_| "!"));
                calls.iter().map(shown).collect::<Vec<_>>().join(", ")
            }
        }
    }

    #[test]
    fn a_reply_that_is_in_effect_a_call_is_one() {
        let (write, read) = (r#"write_file {"path":"a"}"#, r#"Read {"path":"a"}"#);
        for (text, meant) in [
            ("WRITE", write),
            ("```json\nWRITE\n```\n", write),
            ("Writing it. <tool_call>\nWRITE\n</tool_call>", write),
            ("<tool_call>WRITE", write),
            ("I'll write it: WRITE", write),
            ("I will write it: <function=write_file>\n<parameter=path>\na\n</parameter>\n</function>", write),
            ("```\nwrite_file {\"path\":\"a\"}\n```", write),
            ("I'll write it:\n```\nWRITE\n```", write),
            ("Fixing example.txt.\n<tool_call>WRITE</tool_call>", write),
            ("READ\nThis request reads the file.", read),
            ("Let me look.\n```json\nREAD\n```\nThen we know.", read),
            ("[TOOL_CALLS] [READ, WRITE]", &format!("{read}, {write}")),
            ("<tool_call>READ</tool_call>\n<tool_call>WRITE</tool_call>", &format!("{read}, {write}")),
            (r#"{"type": "function", "function": {"name": "write_file", "arguments": "{\"path\":\"a\"}"}}"#, write),
            ("<function=f>\n<parameter=a>\n x\n\n</parameter>\n</function>\n</tool_call>", r#"f {"a":" x\n"}"#),
            ("<function_calls><invoke name=\"f\"><parameter name=\"a\">x</parameter></invoke>", r#"f {"a":"x"}"#),
            ("{\"name\": \"f\", \"arguments\": {\"a\": \"}\n```\",}}", r#"f {"a":"}\n```"}"#),
            ("<tool_call>{\"name\": \"f\", \"arguments\": {\"a\": 1}</tool_call>", "f !"),
            ("<tool_call>\n<function=f>\n<parameter=a>\ncut", "f !"),
            ("{\"name\": \"write_file\", \"arguments\": {\"path\": \"cu", "write_file !"),
            ("<tool_call>f\n<arg_key>a</arg_key></tool_call>", "f !"),
            ("write_file {\"path\": \"cu", "write_file !"),
            ("<tool_call>{'name': 'f'}</tool_call>", "f !"),
        ] {
            assert_eq!(outcome(text, &[]), meant, "{text}");
        }
    }

    #[test]
    fn an_explanation_runs_nothing() {
        for (text, meant) in [
            ("A call looks like this:\n```json\nREAD\n```", "answer"),
            ("So geht es:\n```json\nWRITE\n```\nDas ist alles.", "unclear"),
            ("Sure.\n```json\nREAD\n```\nThat was it.", "unclear"),
            ("Sure.\n```json\nWRITE\n```\nThe file is written.", "unclear"),
            ("Here it is: WRITE", "unclear"),
            ("Here it is: [WRITE] Done.", "unclear"),
            ("Here it is: {\n\"name\": \"Write\", \"input\": {}}", "unclear"),
            ("Next is run_command {\"command\": \"ls\"} and then we know.", "unclear"),
            ("Run:\n```sh\nrun_command {\"command\": \"ls\"}\n```\nDone.", "unclear"),
            ("```sh\n# Look\nrun_command {\"command\": \"ls\"}\n```", "unclear"),
            ("You should never run this:\n<tool_call>\nWRITE\n</tool_call>", "unclear"),
            ("I won't run <tool_call>WRITE</tool_call>", "unclear"),
            ("Send `WRITE`", "answer"),
            ("For example, WRITE makes a file.", "answer"),
            ("Qwen opens a call with <function=NAME> and closes it.", "answer"),
            (r#"The server takes {"name": "get_weather", "arguments": {}}"#, "answer"),
            ("```\nlist {\"a\": 1}\n```", "answer"),
            ("Models write `<tool_call>WRITE</tool_call>`", "answer"),
            ("They use the <tool_call> tag.", "answer"),
            ("```python\nprint(1)\nWRITE\n```", "answer"),
            ("````md\n```\nWRITE\n```\n````", "answer"),
            (r#"{"name": "shell", "version": "1.0"}"#, "answer"),
            (r#"{"name": "list"}"#, "answer"),
            ("```json\n{\"name\": \"get_weather\", \"arguments\": {}}\n```", "answer"),
            ("So geht es:\n```json\nWRITE\n```", "unclear"),
            ("So geht es:\nWRITE", "unclear"),
            ("I will not run this:\n```\nWRITE\n```", "unclear"),
            ("This would fix it:\n```\nWRITE\n```", "unclear"),
            ("For example:\n<tool_call>WRITE</tool_call>", "unclear"),
            ("I will do this:\n```json\nWRITE\n```\nThat fixes it.", "unclear"),
        ] {
            assert_eq!(outcome(text, &[]), meant, "{text}");
        }
    }

    #[test]
    fn a_quoted_call_runs_in_no_layout() {
        let commented = format!("# <tool_call>\n# {}\n# </tool_call>", WRITE.replace(", ", ",\n#   "));
        for source in [WRITE.to_owned(), WRITE.replace(' ', ""), WRITE.replace('_', "\\_"), commented] {
            for text in ["```\nWRITE\n```", "It says:\n<tool_call>\nWRITE\n</tool_call>", "READ\nWRITE"] {
                assert_eq!(outcome(text, &[Message::user(format!("Show this: {source}"))]), "answer", "{source}");
                assert_eq!(read(&text.replace("WRITE", WRITE), &source, &[]), Reading::Answer, "{source}");
            }
            assert_ne!(outcome(&WRITE.replace("\"a\"", "\"b\""), &[Message::user(source)]), "answer");
        }
    }

    #[test]
    fn any_mix_of_pieces_is_read_without_a_panic() {
        let pieces = ["WRITE", "```", "\n", "é", "{\"name\"", "\"", "}", "]", "[", ">", " ", "*** Begin Patch", "\\"];
        let pieces =
            [&pieces[..], &["read_file", "{\""], &OPENING_TAGS, &CLOSING_TAGS, XML_DIALECTS.as_flattened()].concat();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            outcome(&(0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>(), &[]);
        }
    }
}
