use harness_protocol::LineKind::{Added, Context, Removed};
use harness_workspace::{diff, text};

use crate::project::utf16;

#[test]
fn encodings_and_endings_give_the_same_diff() {
    let encoders: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| utf16(&format!("\u{feff}{text}"), true),
    ];
    for encode in encoders {
        let diff = diff::between(Some(&encode("1\n2\n3\n4\nő\n")), Some(&encode("1\n2\n3\n4\nx\n")));
        let lines: Vec<_> = diff.hunks[0].lines.iter().map(|line| (line.kind, line.text.as_str())).collect();
        assert_eq!(lines, [(Context, "2"), (Context, "3"), (Context, "4"), (Removed, "ő"), (Added, "x")]);
        assert_eq!((diff.hunks[0].old_start, diff.added, diff.removed, diff.note), (2, 1, 1, None));
        assert_eq!(text::display(&encode("ő")), "ő");
    }
}

#[test]
fn a_note_says_what_lines_cannot() {
    let note = |before: &[u8], after: &[u8]| diff::between(Some(before), Some(after)).note.unwrap();
    assert_eq!(note(b"a\n", b"a\r\n"), "Line endings change from LF to CRLF.");
    assert_eq!(note(b"a\n", b"a"), "The final line ending is removed.");
    assert_eq!(note(b"a", b"\xef\xbb\xbfa"), "The byte order mark changes.");
    assert_eq!(note(b"\0", b"ab"), "Binary content: 1 bytes before, 2 after.");
}

#[test]
fn a_huge_diff_is_cut_but_fully_counted() {
    let numbered = |prefix| (0..30_000).map(|number| format!("{prefix}{number}\n")).collect::<String>();
    let diff = diff::between(Some(numbered("a").as_bytes()), Some(numbered("b").as_bytes()));
    assert_eq!(
        (diff.added, diff.removed, diff.hunks[0].lines.len(), diff.omitted_lines),
        (30_000, 30_000, 2000, 58_000)
    );
    assert_eq!(diff::counts(None, Some(b"a\nb")), (2, 0));
}

#[test]
fn a_change_far_into_a_long_line_is_shown() {
    let line = |middle| format!("{0}{middle}{0}\n", "x".repeat(50_000));
    let diff = diff::between(Some(line("old").as_bytes()), Some(line("new").as_bytes()));
    let [removed, added] = &diff.hunks[0].lines[..] else { panic!("{diff:?}") };
    assert!(removed.text.contains("old") && added.text.contains("new") && added.text.len() < 5000);
}

#[test]
fn any_choice_of_hunks_applies_to_the_byte() {
    let encoders: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| [b"\xff\r\n", text.replace('\n', "\r\n").as_bytes()].concat(),
        |text| utf16(&format!("\u{feff}{text}"), true),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        // Each block changes in its middle, far enough from the next to be a hunk of its own.
        let blocks = [0, 1, 2, 3].map(|block| {
            let context = |side| (0..4).map(|line| format!("ő {block} {side} {line}\n")).collect::<String>();
            let lengths = [(0, 2), (2, 0), (1, 3), (3, 1)][random.usize(..4)];
            ["old\n".repeat(lengths.0), "new\n".repeat(lengths.1)].map(|middle| context(0) + &middle + &context(1))
        });
        let with = |keep: &[usize]| {
            let text: String = (0..4).map(|block| blocks[block][usize::from(keep.contains(&block))].as_str()).collect();
            encoders[round % 3](text.trim_end())
        };
        let (before, after) = (with(&[]), with(&[0, 1, 2, 3]));
        assert_eq!(diff::between(Some(&before), Some(&after)).hunks.len(), 4);
        let keep: Vec<_> = (0..4).rev().filter(|_| random.bool()).collect();
        assert_eq!(diff::apply_hunks(Some(&before), &after, &keep), with(&keep), "round {round}");
    }
    assert_eq!(diff::apply_hunks(None, b"new", &[0]), b"new");
}

#[test]
fn only_a_long_text_that_differs_throughout_is_one_hunk() {
    let text = |changed_every: usize| {
        let lines = (1..=60_000).map(|line| if line % changed_every == 0 { "x\n".into() } else { format!("{line}\n") });
        lines.collect::<String>().into_bytes()
    };
    let counts = |changed_every| diff::counts(Some(&text(usize::MAX)), Some(&text(changed_every)));
    assert_eq!([counts(20_000), counts(10)], [(3, 3), (60_000, 60_000)]);
}
