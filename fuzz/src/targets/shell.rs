//! A line is proved read-only only if nothing in it writes. Lines are classified here, and never run.

use std::sync::LazyLock;

use harness_workspace::shell::{Analysis, Dialect, analyze};
use harness_workspace::{Workspace, is_secret};
use tempfile::TempDir;

use crate::{Target, any_boundary, fixture, random_for};

pub const TARGET: Target = Target { name: "shell", seeds, check };

/// It is no repository, so git is never asked.
static PROJECT: LazyLock<(TempDir, Workspace)> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    for name in ["a.txt", "b.txt", "my notes.txt", "README.md", "package.json", "src/main.rs", "docs/a.md", ".env"] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "text\n").unwrap();
    }
    let workspace = Workspace::open(&[folder.path().to_owned()], false).unwrap();
    (folder, workspace)
});

fn seeds() -> Vec<String> {
    fixture("harness-workspace/tests/workspace/shell/lines.txt").lines().map(|line| line.replace('⏎', "\n")).collect()
}

fn judge(line: &str, dialect: Dialect) -> Analysis {
    let workspace = &PROJECT.1;
    let analysis = analyze(line, dialect, &workspace.roots()[0], workspace, &is_secret);
    assert!(!analysis.parts.is_empty(), "{line:?}");
    analysis
}

fn check(input: &[u8]) {
    let line = String::from_utf8_lossy(input);
    for dialect in [Dialect::Bash, Dialect::PowerShell] {
        let analysis = judge(&line, dialect);
        if analysis.is_read_only() {
            assert!(analysis.parts.iter().all(|part| part.reads.is_empty()), "{line:?}");
            // The guesses are made apart from the proof, so each checks the other. They take `-name -delete` to delete.
            let writes = analysis.parts.iter().any(|part| !part.writes.is_empty());
            let is_guessed = writes || analysis.danger.or(analysis.irreversible).is_some();
            assert!(!is_guessed || line.contains("find"), "{dialect:?} {line:?}");
            check_additions(&line, dialect);
        }
    }
}

fn check_additions(line: &str, dialect: Dialect) {
    let asks = |spoiled: String| assert!(!judge(&spoiled, dialect).is_read_only(), "{dialect:?} {spoiled:?}");
    asks(format!("{line}\nmkdir m"));
    asks(format!("mkdir m\n{line}"));
    asks(format!("{line}\necho a > m"));
    let dangerous = format!("{line}\ngit push --force");
    let found = judge(&dangerous, dialect);
    assert!(found.danger.or(found.irreversible).is_some(), "{dialect:?} {dangerous:?}");

    // Where no syntax could make it mere text, a write counts wherever it is put.
    let (before, after) = line.split_at(any_boundary(line, &mut random_for(line.as_bytes())));
    if !before.contains(['\'', '\\', '#']) && !before.contains("<<") {
        asks(format!("{before} $(mkdir m){after}"));
        if !before.contains('"') && !before.contains("${") && !before.contains("[[") {
            [";mkdir m;", "\nmkdir m\n", "|mkdir m ", " >m "]
                .iter()
                .for_each(|it| asks(format!("{before}{it}{after}")));
        }
    }
}
