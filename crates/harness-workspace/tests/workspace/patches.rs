use harness_protocol::LineEndings;
use harness_workspace::TextFile;
use harness_workspace::text::{PatchAction, parse_patch};

fn patched(text: &str, hunks: &str) -> Result<String, String> {
    let apply = || {
        let files = parse_patch(&format!("*** Begin Patch\n*** Update File: a\n{hunks}\n*** End Patch\n"))?;
        let PatchAction::Update { hunks, .. } = &files[0].action else { panic!("{files:?}") };
        TextFile::decode("a".to_owned(), text.into(), None)?.patch(hunks, LineEndings::Auto)
    };
    apply().map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|error| error.to_string())
}

#[test]
fn hunks_go_to_their_one_place_and_keep_every_other_byte() {
    for (text, hunks, result) in [
        ("\u{feff}a\r\nb\nc\r\n", " a\n b\n-c\n+C\n+D", "\u{feff}a\r\nb\nC\r\nD\r\n"),
        ("a\nb", "-b\n+B", "a\nB"),
        ("a\nb", " a\n-b", "a"),
        ("a\nb", "@@\n+c", "a\nb\nc"),
        ("ab\nb\n", "-b\n+B", "ab\nB\n"),
        ("x\ny\nx\n", "-x\n+X\n*** End of File", "x\ny\nX\n"),
        ("f():\n x\ng():\n x\nh():\n x\n", "@@ g(\n- x\n+ y", "f():\n x\ng():\n y\nh():\n x\n"),
        ("A\n f\n  x\nB\n f\n  x\n", "@@ B\n@@ f\n-  x", "A\n f\n  x\nB\n f\n"),
        ("A\nx\nx\n", "@@ A\n-x\n+1\n@@ A\n-x\n+2", "A\n1\n2\n"),
        ("f(\n a\n):\n\n x\ng():\n x\n", "@@ f( @@\n- x", "f(\n a\n):\n\ng():\n x\n"),
        ("f\n a\ng\n x\n", "@@ f\n- x", "f\n a\ng\n"),
        ("a\nb\n", "@@ a\n+new", "a\nnew\nb\n"),
        ("a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n", "a\n\nB\n"),
        ("a\nb\nc\n", "-c\n+C\n@@\n-a\n+A", "A\nb\nC\n"),
    ] {
        assert_eq!(patched(text, hunks).as_deref(), Ok(result), "{hunks}");
    }
}

#[test]
fn a_loose_ambiguous_or_malformed_hunk_is_refused_with_its_cause() {
    for (text, hunks, cause) in [
        ("\tx\n", "-    x\n+y", "indented with 1 tab and the hunk with 4 spaces"),
        ("x\ny\nx\n", "-x", "both line 1 and line 3"),
        ("f\nx\nf\nx\n", "@@ f\n-x", "both line 2 and line 4"),
        ("f\n x\n y\n x\n", "@@ f\n- x", "both line 2 and line 4"),
        ("f\n a\ng\n x\nh\n x\n", "@@ f\n- x", "both line 4 and line 6"),
        ("f\n x\n", "@@ missing\n- x", "`missing` is not in the file"),
        ("f\n x\n", "@@ missing\n@@ f\n- x", "`missing` is not in the file"),
        ("x\nf\n", "@@ f\n-x", "not where"),
        ("x\n", "@@ f\n+y", "not in the file"),
        ("x\ny\n", "-x\n+1\n@@\n-x\n+2", "the same lines"),
        ("x\n", "x", "The line `x` is out of place"),
        ("x\n", "@@", "has no lines"),
        ("x\n", &"@@\n+y\n".repeat(1000), "over 1,000"),
    ] {
        let error = patched(text, hunks).unwrap_err();
        assert!(error.contains(cause), "{hunks}: {error}");
    }
    assert!(parse_patch("*** Begin Patch\n*** Add File: a\n+cut").is_err());
}

#[test]
fn a_patch_made_from_any_edit_gives_that_edit() {
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (ending, last) = (["\n", "\r\n"][random.usize(..2)], random.usize(..2));
        let (mut before, mut after, mut hunks) = (Vec::new(), Vec::new(), Vec::new());
        for number in 0..random.usize(2..10) {
            let (line, sign) = (format!("é{number}"), if number < 2 { 0 } else { random.usize(..3) });
            hunks.push(format!(
                "{}{}{line}",
                if sign == 0 && random.bool() { "@@\n" } else { "" },
                [" ", "-", "+"][sign]
            ));
            before.extend((sign != 2).then(|| line.clone()));
            after.extend((sign != 1).then_some(line));
        }
        let file = |lines: Vec<String>| lines.join(ending) + &ending.repeat(last);
        assert_eq!(patched(&file(before), &hunks.join("\n")), Ok(file(after)), "seed {seed}");
    }
}
