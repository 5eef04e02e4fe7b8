use harness_workspace::ListQuery;
use tokio_util::sync::CancellationToken;

use crate::project::Project;

fn list(project: &Project, path: Option<&str>, glob: Option<&str>, budget_bytes: usize) -> Vec<String> {
    let query = ListQuery { path: path.map(|path| project.path(path)), glob: glob.map(Into::into), budget_bytes };
    let text = project.workspace.list(&query, &CancellationToken::new()).unwrap().to_string();
    assert!(text.len() <= budget_bytes, "{text}");
    text.lines().skip(1).map(Into::into).collect()
}

#[test]
fn ignore_files_count_with_or_without_a_repository() {
    let project =
        Project::new(&[(".gitignore", "\u{feff}*.log\r\n"), (".ci/run", ""), ("src/a.log", ""), ("src/a.rs", "")]);
    assert_eq!(list(&project, None, None, 999), [".ci/run", ".gitignore", "src/a.rs"]);
    assert_eq!(list(&project, Some("src"), None, 999), ["src/a.rs"]);
    project.write(".git/HEAD", "");
    project.write("../.gitignore", "*.rs");
    assert_eq!(list(&project, None, None, 999), [".ci/run", ".gitignore", "src/a.rs"]);
}

#[test]
fn an_ignore_file_above_a_project_hides_parts_of_it_only_from_its_own_repository() {
    let files = [(".gitignore", "/src/made/"), ("src/.ignore", "*.log"), ("src/x/a.log", ""), ("src/made/b", "")];
    for (above, rules, in_repository, is_shown) in [
        ("../.gitignore", "*", false, true),
        ("../.ignore", "*.rs", false, true),
        ("../.gitignore", "*", true, true),
        ("../.ignore", "*", true, true),
        ("../.gitignore", "*.rs", true, false),
    ] {
        let project = Project::new(&files);
        project.write("src/x/a.rs", "");
        project.write(above, rules);
        if in_repository {
            project.write("../.git/HEAD", "");
        }
        for path in [None, Some("src"), Some("src/x")] {
            let listed = list(&project, path, Some("!.*"), 999);
            assert_eq!(listed, &["src/x/a.rs"][..is_shown.into()], "{above} {rules} {in_repository} {path:?}");
        }
    }
}

#[test]
fn a_glob_that_finds_nothing_is_given_one_that_would() {
    let project = Project::new(&[("web/app/[id]/page.tsx", "")]);
    for glob in ["web/app/[id]/*.tsx", "app/*.tsx"] {
        let advice = list(&project, None, Some(glob), 999).concat();
        let better = advice.rsplit_once("use ").unwrap().1.strip_suffix(']');
        assert_eq!(list(&project, None, better, 999), ["web/app/[id]/page.tsx"], "{advice}");
    }
}

#[test]
fn globs_match_names_or_paths() {
    let project = Project::new(&[("a.rs", ""), ("src/b.rs", ""), ("src/x/c.rs", ""), ("src/d.ts", "")]);
    for (path, glob, expected) in [
        (None, "*.rs", "a.rs src/b.rs src/x/c.rs"),
        (None, "./*.rs", "a.rs"),
        (None, "src/*.{rs,ts}", "src/b.rs src/d.ts"),
        (None, "!*.rs", "src/d.ts"),
        (None, "x", "src/x/"),
        (Some("src"), "x/", "src/x/c.rs"),
        (Some("src"), "src/**/*.rs", "src/b.rs src/x/c.rs"),
        (Some("a.rs"), "", "a.rs"),
    ] {
        assert_eq!(list(&project, path, Some(glob), 999).join(" "), expected, "{glob}");
    }
}

#[test]
fn every_root_is_listed_once_even_if_another_ignores_it() {
    let files = [(".ignore", "hidden"), ("hidden/a", ""), ("inner/a", ""), ("../lib/a", "")];
    let project = Project::new(&files).with_roots(&["hidden", "inner", "../lib"]);
    assert_eq!(list(&project, None, None, 999), [".ignore", "hidden/a", "inner/a", "lib/a"]);
}

#[test]
fn a_large_tree_keeps_its_breadth() {
    let project = Project::new(&[("z/deep/last.rs", "")]);
    for number in 0..200 {
        project.write(&format!("assets/{number:03}.png"), "");
    }
    assert_eq!(list(&project, None, None, 500)[..2], ["assets/ (200 files)", "z/deep/last.rs"]);
    assert!(list(&project, Some("assets"), None, 500).contains(&"… and 180 more".into()));
}
