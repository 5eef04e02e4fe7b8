use std::sync::Arc;

use harness_workspace::{SearchQuery, is_secret};
use tokio_util::sync::CancellationToken;

use crate::project::{LIMIT, Project, assert_refused, utf16};

fn plain(query: &str) -> SearchQuery {
    SearchQuery {
        query: query.into(),
        path: None,
        glob: None,
        is_regex: false,
        multiline: false,
        context_lines: 0,
        files_only: false,
        max_file_bytes: LIMIT,
        budget_bytes: 2000,
        withhold: Arc::new(is_secret),
        masker: harness_workspace::Masker::default(),
    }
}

fn regex(query: &str) -> SearchQuery {
    SearchQuery { is_regex: true, ..plain(query) }
}

fn search(project: &Project, query: &SearchQuery) -> String {
    let text = project.workspace.search(query, &CancellationToken::new()).unwrap().to_string();
    assert!(text.len() <= query.budget_bytes, "{text}");
    text
}

#[test]
fn every_encoding_and_ending_gives_the_same_result() {
    let text = "first\nsecönd\nfirst\nsecönd\n";
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in
        [text.into(), text.replace('\n', "\r").into(), utf16(&marked, false), utf16(&marked, true), marked.into()]
    {
        let project = Project::new(&[]);
        project.write("f", bytes);
        assert_eq!(search(&project, &regex("^first$")), "2 matching lines in 1 file\nf\n1:first\n3:first");
        for query in [plain("first\r\nsecö"), SearchQuery { multiline: true, ..regex(r"t\ns") }] {
            assert_eq!(search(&project, &query), "2 matches in 1 file\nf\n1:first\n2:secönd\n3:first\n4:secönd");
        }
    }
}

#[test]
fn shows_context_and_the_matching_part_of_a_long_line() {
    let project = Project::new(&[("a", "1\n2\na.b(\n4\naxb(\n"), ("long", &format!("{0}needle{0}", "é".repeat(9000)))]);
    let with_context = SearchQuery { context_lines: 1, ..plain("a.b(") };
    assert_eq!(search(&project, &with_context), "1 matching line in 1 file\na\n2-2\n3:a.b(\n4-4");
    assert!(search(&project, &plain("needle")).contains("éneedleé"));
}

#[test]
fn says_what_it_skipped() {
    let project =
        Project::new(&[(".env", "x"), ("binary", "x\0"), ("big", "xxxxx"), (".git/config", "x"), ("ok", "x")]);
    let query = SearchQuery { max_file_bytes: 4, ..plain("x") };
    let skipped = "[skipped: 1 secret or denied; 1 over the size limit (big); 1 binary]";
    assert_eq!(search(&project, &query), format!("1 matching line in 1 file\nok\n1:x\n{skipped}"));
    let direct = search(&project, &SearchQuery { path: Some(project.path(".env")), ..query });
    assert!(direct.starts_with("No matches in 0 files") && direct.ends_with("1 secret or denied]"), "{direct}");
}

#[cfg(unix)]
#[test]
fn opens_no_link_or_pipe() {
    let project = Project::new(&[("../out/f", "x")]);
    project.link("file", "../out/f");
    project.link("folder", "../out");
    project.pipe("pipe");
    assert!(search(&project, &plain("x")).ends_with("[skipped: 2 linked (file, folder); 1 pipe or device (pipe)]"));
}

#[test]
fn a_cut_result_is_stable_and_has_exact_totals() {
    let project = Project::new(&[("z", &"match\n".repeat(500))]);
    for number in 0..300 {
        project.write(&format!("d{}/{number:03}", number % 10), "match\nmatch\n");
    }
    let first = search(&project, &plain("match"));
    assert!(first.starts_with("1100 matching lines in 301 files\nd0/000\n1:match\n2:match\nd0/010\n"), "{first}");
    assert!(first.contains("led by:]\nz (500)\n"), "{first}");
    for _ in 0..5 {
        assert_eq!(search(&project, &plain("match")), first);
    }
}

#[test]
fn a_query_that_cannot_run_says_why() {
    let project = Project::new(&[("src/a", "x")]);
    let cancel = CancellationToken::new();
    for (query, expected) in [
        (regex("(?<=a)b"), "look-around"),
        (regex(r"(a)\1"), "backreferences"),
        (regex(r"a\nb"), "Set multiline"),
        (plain(""), "is empty"),
        (SearchQuery { glob: Some("[".into()), ..plain("x") }, "glob is not valid"),
        (SearchQuery { path: Some(project.path("srcs")), ..plain("x") }, "Did you mean src?"),
    ] {
        assert_refused(project.workspace.search(&query, &cancel), expected);
    }
    cancel.cancel();
    assert_refused(project.workspace.search(&plain("x"), &cancel), "Cancelled");
}

#[test]
fn a_query_that_finds_nothing_in_the_wrong_mode_is_told_the_right_one() {
    let project = Project::new(&[("a.js", "isBuffer(x)\n")]);
    for query in ["maybeMap|isBuffer", r"isBuffer\(", "^is", "is.*x"] {
        assert!(search(&project, &plain(query)).ends_with("set is_regex to true.]"), "{query}");
        assert!(search(&project, &regex(query)).starts_with("1 matching line"), "{query}");
    }
    assert!(search(&project, &regex("isBuffer(x)")).ends_with("set is_regex to false.]"));
    assert!(search(&project, &regex(r"maybeMap\|isBuffer")).contains("| means or"));
    assert!(!search(&project, &plain("other.call(x)")).contains("is_regex"));
}

#[test]
fn distant_groups_of_context_are_set_apart() {
    let project = Project::new(&[("a", "x\n2\n3\n4\nx\nx\n")]);
    assert!(search(&project, &SearchQuery { context_lines: 1, ..plain("x") }).ends_with("1:x\n2-2\n--\n4-4\n5:x\n6:x"));
    assert!(search(&project, &plain("x")).ends_with("1:x\n5:x\n6:x"));
}

#[test]
fn files_alone_are_listed_with_their_counts_as_far_as_they_fit() {
    let names: Vec<_> = (10..60).map(|number| format!("file{number}")).collect();
    let project = Project::new(&names.iter().map(|name| (name.as_str(), "x\nx\n")).collect::<Vec<_>>());
    let query = SearchQuery { files_only: true, ..plain("x") };
    assert!(search(&project, &query).starts_with("100 matching lines in 50 files\nfile10 (2)\nfile11 (2)\n"));
    let cut = search(&project, &SearchQuery { budget_bytes: 300, ..query });
    assert!(cut.contains("Cut at the output limit") && cut.contains("file10 (2)"), "{cut}");
}

#[test]
fn a_glob_that_starts_in_an_ignored_folder_is_told_to_use_path() {
    let project = Project::new(&[(".gitignore", "deps/\n"), ("deps/one/a.js", "x"), ("src/deep/b.js", "x")]);
    let with_glob = |glob: &str| SearchQuery { glob: Some(glob.into()), ..plain("x") };
    for glob in ["deps/one/*.js", "./deps/one/*.js", "**/deps/one/*.js"] {
        let text = search(&project, &with_glob(glob));
        assert!(text.ends_with("[deps/one is ignored. To look there, give it as path, with *.js as glob]"), "{text}");
    }
    let advised = SearchQuery { path: Some(project.path("deps/one")), ..with_glob("*.js") };
    assert!(search(&project, &advised).starts_with("1 matching line"));
    for glob in ["src/*.js", "deep/*.js", "../*.js"] {
        assert!(search(&project, &with_glob(glob)).contains("For any depth"), "{glob}");
    }
}
