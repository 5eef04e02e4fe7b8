use harness_protocol::LineEndings::{self, Auto};
use harness_workspace::{Error, TextFile, text};

use crate::project::{LIMIT, Project, assert_refused, utf16};

const NATIVE: &str = if cfg!(windows) { "\r\n" } else { "\n" };

fn file(bytes: impl Into<Vec<u8>>) -> TextFile {
    TextFile::decode("f".into(), bytes.into(), None).unwrap()
}

fn replaced(before: &str, old: &str, new: &str, count: Option<i64>) -> String {
    String::from_utf8(file(before).replace(old, new, count, Auto).unwrap().bytes).unwrap()
}

/// An encoding, with some characters that it can write and some raw bytes that its files may hold.
struct Kind {
    bom: &'static [u8],
    label: Option<&'static str>,
    encode: fn(&str) -> Vec<u8>,
    writable: &'static str,
    invalid: &'static [&'static [u8]],
}

fn kinds() -> Vec<Kind> {
    let utf8 =
        || Kind { bom: b"", label: None, encode: |text| text.into(), writable: "a $\\\tő漢😀", invalid: &[] };
    let named = |label, encode, writable| Kind { label: Some(label), encode, writable, ..utf8() };
    vec![
        utf8(),
        Kind { bom: b"\xef\xbb\xbf", invalid: &[b"\xff", b"\xe2\x82 "], ..utf8() },
        Kind { bom: b"\xff\xfe", encode: |text| utf16(text, false), invalid: &[b"\x00\xd8"], ..utf8() },
        Kind { bom: b"\xfe\xff", encode: |text| utf16(text, true), invalid: &[b"\xdc\x00"], ..utf8() },
        Kind { writable: "a $\t", invalid: &[b"\xfc", b"\xf0\x9f ", b"\xc3\xa9\xe9 "], ..utf8() },
        named("latin1", |text| encoding_rs::WINDOWS_1252.encode(text).0.into(), "a üé"),
        named("shiftjis", |text| encoding_rs::SHIFT_JIS.encode(text).0.into(), "a 表ソ\\"),
        named("utf16le", |text| utf16(text, false), "a ő😀"),
    ]
}

const ENDINGS: [&str; 3] = ["\n", "\r\n", "\r"];

fn random_text(random: &mut fastrand::Rng, alphabet: &str, endings: &[&str]) -> String {
    let characters: Vec<_> = alphabet.chars().collect();
    // The dot keeps a CR and a following LF from being read as one ending.
    let piece = |_| match random.u8(..4) {
        0 => format!("{}.", random.choice(endings).unwrap()),
        _ => random.choice(&characters).unwrap().to_string(),
    };
    (0..8).map(piece).collect()
}

#[test]
fn bytes_outside_the_match_never_change() {
    for (kind, seed) in kinds().iter().flat_map(|kind| (0..300).map(move |seed| (kind, seed))) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [head, old, tail] = [(); 3].map(|()| random_text(random, kind.writable, &ENDINGS));
        let (old, new) = (format!("<{old}>"), random_text(random, kind.writable, &["\n"]));
        let [junk, more_junk] = [(); 2].map(|()| random.choice(kind.invalid).copied().unwrap_or_default());
        let around = |middle: &str| {
            [kind.bom, junk, &(kind.encode)(&head), &(kind.encode)(middle), &(kind.encode)(&tail), more_junk].concat()
        };
        let endings_of = |text: &str| -> Vec<&str> {
            let ending = |piece: &str| ["\r\n", "\r", "\n"].into_iter().find(|ending| piece.ends_with(ending));
            text.split('.').filter_map(ending).collect()
        };
        let following = endings_of(&format!("{old}{tail}")).first().copied();
        let ending = following.or(endings_of(&head).last().copied()).unwrap_or(NATIVE);

        let before = TextFile::decode("f".into(), around(&old), kind.label).unwrap();
        let result = before.replace(&old.replace("\r\n", "\n"), &new, None, Auto).unwrap();
        assert_eq!(result.bytes, around(&new.replace('\n', ending)), "seed {seed}, {before:?}");
        assert_eq!(result.first_line, endings_of(&head).len() + 1);
        assert_eq!(before.append("end", Auto).unwrap(), [before.bytes(), &(kind.encode)("end")].concat());
    }
}

#[test]
fn a_forced_ending_converts_the_whole_file_and_nothing_else() {
    let settings =
        [(LineEndings::Lf, "\n"), (LineEndings::Crlf, "\r\n"), (LineEndings::Cr, "\r"), (LineEndings::Native, NATIVE)];
    for (kind, seed) in kinds().iter().flat_map(|kind| (0..100).map(move |seed| (kind, seed))) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (setting, ending) = random.choice(settings).unwrap();
        let text = random_text(random, kind.writable, &ENDINGS).repeat(3) + "a.";
        let before = TextFile::decode("f".into(), [kind.bom, &(kind.encode)(&text)].concat(), kind.label).unwrap();
        let expected = before.text().replace('.', "x\ny").replace('\n', ending);
        let result = before.replace(".", "x\ny", Some(-1), setting).unwrap();
        assert_eq!(result.bytes, [kind.bom, &(kind.encode)(&expected)].concat(), "seed {seed}, {before:?}");
    }
}

#[test]
fn matches_at_the_edges_of_line_endings() {
    assert_eq!(replaced("a\r\nb\r\n", "a\nb", "a\nb\nc", None), "a\r\nb\r\nc\r\n");
    assert_eq!(replaced("a\r\nb\nc", "\nb", "", None), "a\nc");
    assert_eq!(replaced("a\r\nb\nc", "a\n", "", None), "b\nc");
    assert_eq!(replaced("x\r\nx\nx", "x", "1\n2", Some(-1)), "1\r\n2\r\n1\n2\n1\n2");
}

#[test]
fn a_match_is_unique_unless_counted() {
    assert_refused(file("x\ny\nx\n").replace("x", "z", None, Auto), "2 places in f (lines 1, 3)");
    assert_refused(file("aaa").replace("aa", "b", None, Auto), "2 places");
    assert_eq!(replaced("x x x", "x", "$0", Some(2)), "$0 $0 x");
    assert_eq!(file("x x").replace("x", "y", Some(5), Auto).unwrap().count, 2);
    assert_refused(file("x").replace("x", "y", Some(0), Auto), "count must be");
    assert_refused(file("x").replace("", "y", None, Auto), "old_text is empty");
    assert_refused(file("x").replace("x", "x", None, Auto), "nothing would change");
    assert_refused(file("x".repeat(1 << 15)).replace("x", &"y".repeat(1 << 15), Some(-1), Auto), "256 MiB");
}

#[test]
fn a_miss_names_the_difference_and_shows_the_real_text() {
    let source = file("fn main() {\n\tlet total = price * 2; \n\n\tprint(“Total”, total);\n}\n");
    for (old, expected) in [
        (
            "fn main() {\n    let total = price * 2; \n",
            "At line 2, the file is indented with 1 tab and old_text with 4 spaces",
        ),
        ("\tlet total = price * 2;\n", "trailing whitespace is 1 space in the file and nothing in old_text"),
        ("2; \n\tprint(", "At line 3, the file has a blank line"),
        ("let Total", "letter case"),
        ("print(\"Total\", total)", "U+201C against U+0022"),
        (
            "let total = price * 3;",
            "`2; ` where old_text has `3;`. Copy from the nearest text, lines 2-2:\n\tlet total = price * 2; ",
        ),
        ("fn main() {\n\tlet sum = 0;\n", "lines 1-2:\nfn main() {\n\tlet total"),
        ("}\n\n\n", "line break that the file does not have"),
        ("quite unrelated words", "Nothing in the file is close"),
    ] {
        assert_refused(source.replace(old, "x", None, Auto), expected);
    }
    assert_refused(source.replace("let sum = 1", "let total = price", None, Auto), "already at line 2");
}

#[test]
fn any_miss_gets_advice() {
    for seed in 0..3000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [text, old] = [(); 2].map(|()| random_text(random, "aA \t\u{a0}“😀\n", &["\n"]));
        let old: String = old.chars().take(random.usize(1..8)).collect();
        let result = file(text.as_str()).replace(&old, "new", Some(1), Auto);
        assert_eq!(matches!(result, Err(Error::NoMatch { .. })), !text.contains(&old), "seed {seed}");
    }
}

#[test]
fn whole_writes_keep_the_bom_and_use_the_most_common_ending() {
    let mixed = file("\u{feff}a\nb\r\nc\r\n");
    assert_eq!(mixed.text(), "a\nb\nc\n");
    assert_eq!(mixed.overwrite("\u{feff}x\ny", Auto).unwrap(), "\u{feff}x\r\ny".as_bytes());
    assert_eq!(mixed.append("d\n", Auto).unwrap(), "\u{feff}a\nb\r\nc\r\nd\r\n".as_bytes());
    assert_eq!(mixed.append("d\n", LineEndings::Lf).unwrap(), "\u{feff}a\nb\nc\nd\n".as_bytes());
    assert_eq!(text::new_file("a\r\nb\n", Auto), format!("a{NATIVE}b{NATIVE}").as_bytes());
    assert_eq!(text::new_file("a\n", LineEndings::Crlf), b"a\r\n");
}

#[test]
fn non_ascii_text_needs_a_named_encoding() {
    let project = Project::new(&[(".editorconfig", "\u{feff}[*.ini]\r\ncharset = Latin1\r\n"), ("utf8.ini", "k=é")]);
    project.write("a.txt", b"k=1 gr\xfcn");
    project.write("a.ini", b"k=1 gr\xfcn");
    let read = |path| project.workspace.read_text(&project.path(path), LIMIT).unwrap();
    assert_refused(read("a.txt").replace("1", "é", None, Auto), "nothing names its encoding");
    assert_refused(read("a.txt").with_encoding("utf8").append("é", Auto), "nothing names its encoding");
    for named in [read("a.ini"), read("a.txt").with_encoding("windows1252")] {
        assert_eq!(named.text(), "k=1 grün");
        assert_eq!(named.replace("1", "é", None, Auto).unwrap().bytes, b"k=\xe9 gr\xfcn");
        assert_refused(named.append("a漢", Auto), "has no '漢'");
    }
    project.write("own/.editorconfig", "root = true");
    for (path, expected) in [("deep/a.ini", "ü"), ("own/a.ini", "\u{fffd}")] {
        project.write(path, b"\xfc");
        assert_eq!(read(path).text(), expected);
    }
    assert_eq!(read("utf8.ini").append("é", Auto).unwrap(), "k=éé".as_bytes());
}
