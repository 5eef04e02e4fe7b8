use std::path::Path;

use harness_workspace::{Workspace, is_secret};

use crate::project::{LIMIT, Project, assert_refused};

#[test]
fn paths_that_leave_the_workspace_are_refused() {
    let project = Project::new(&[("../root-two/a", "")]);
    let absolute = project.root.with_file_name("root-two");
    for path in ["..", "../root-two/a", "missing/../../x", absolute.to_str().unwrap()] {
        assert_refused(project.workspace.resolve(path), "outside the workspace");
        assert_refused(project.workspace.resolve_entry(path), "outside the workspace");
    }
    assert_refused(project.workspace.resolve("a\0b"), "NUL");
    assert_refused(project.workspace.resolve(&"a/".repeat(3000)), "longer than");
    assert_eq!(project.path(project.root.join("d/../a").to_str().unwrap()).to_string(), "a");

    let open = Workspace::open(std::slice::from_ref(&project.root), true).unwrap();
    let outside = open.resolve("../root-two/a").unwrap();
    assert!(outside.is_outside());
    open.plan(&outside, Some(vec![]), Some("x".into())).unwrap().apply().unwrap();
    assert_eq!(open.read(&outside, LIMIT).unwrap(), b"x");
}

#[test]
fn shown_paths_round_trip_across_roots() {
    let files = [("a", ""), ("lib/a", ""), ("~/a", ""), ("inner/a", ""), ("../lib/a", ""), ("../x/lib/a", "")];
    let project = Project::new(&files).with_roots(&["../lib", "../x/lib", "inner"]);
    let shown = files.map(|(file, _)| {
        let absolute = dunce::canonicalize(project.root.join(file)).unwrap();
        let shown = project.workspace.display(&absolute);
        assert_eq!(project.path(&shown).absolute(), absolute);
        shown
    });
    assert_eq!(shown[..5], ["a", "./lib/a", "./~/a", "inner/a", "lib/a"]);
    assert_eq!(project.path("lib/a").relative(), Path::new("a"));
}

#[test]
fn only_text_files_within_the_limit_are_read() {
    let project = Project::new(&[("src/parser.rs", "12345"), ("logo.png", "\0PNG")]);
    let read = |path, limit| project.workspace.read_text(&project.path(path), limit);
    assert_eq!(read("src/parser.rs", 5).unwrap().text(), "12345");
    assert_refused(read("src/parser.rs", 4), "5 bytes, over the limit of 4");
    assert_refused(read("src", LIMIT), "is a folder");
    assert_refused(read("logo.png", LIMIT), "binary");
    for near in ["parser.rs", "src/parsre.rs", "lib/Parser.rs", "src/parser.ts"] {
        assert_refused(read(near, LIMIT), "Did you mean src/parser.rs?");
    }
    assert_refused(read("unrelated", LIMIT), "List the files");
}

#[test]
fn secret_files_are_known_by_name() {
    for path in [
        ".env",
        "a/.ENV.Local",
        "prod.env",
        "id_ed25519",
        "tls/Server.PEM",
        ".aws/credentials",
        ".ssh/work",
        ".kube/config",
    ] {
        assert!(is_secret(Path::new(path)), "{path}");
    }
    for path in [".env.example", "env.rs", ".env/lib/site.py", ".ssh/id_rsa.pub", "src/credentials.rs", "config.json"] {
        assert!(!is_secret(Path::new(path)), "{path}");
    }
}

#[cfg(unix)]
mod unix {
    use std::fs;

    use super::*;
    use crate::project::names;

    #[test]
    fn links_are_followed_even_when_they_dangle() {
        let project = Project::new(&[("real", "text")]);
        project.link("absolute", project.root.join("real"));
        project.link("dangling", "new/file");
        project.link("escape", "../nothing");
        project.link("loop", "loop");
        assert_eq!(project.workspace.read(&project.path("absolute"), LIMIT).unwrap(), b"text");
        assert_eq!(project.path("dangling").relative(), Path::new("new/file"));
        assert_eq!(project.path("./dangling").requested(), project.root.join("dangling"));
        assert_refused(project.workspace.resolve("escape"), "through a symbolic link");
        assert_eq!(project.workspace.resolve_entry("escape").unwrap().to_string(), "escape");
        assert_refused(project.workspace.resolve("loop/a"), "form a loop");
    }

    #[test]
    fn a_pipe_is_refused_without_waiting_for_a_writer() {
        let project = Project::new(&[("a", "text")]);
        project.pipe(".editorconfig");
        assert_refused(project.workspace.read(&project.path(".editorconfig"), LIMIT), "pipe");
        assert_eq!(project.workspace.read_text(&project.path("a"), LIMIT).unwrap().text(), "text");
    }

    #[test]
    fn a_link_planted_after_resolving_leads_nowhere() {
        let project = Project::new(&[("d/f", "same"), ("../out/f", "same")]);
        let path = project.path("d/f");
        let change = project.workspace.plan(&path, Some("same".into()), Some("new".into())).unwrap();
        fs::rename(project.root.join("d"), project.root.join("moved")).unwrap();
        project.link("d", "../out");
        assert!(project.workspace.read(&path, LIMIT).is_err());
        assert_refused(change.apply(), "changed on disk");
        assert_eq!(project.read("../out/f"), "same");
    }

    #[test]
    fn no_path_through_any_links_reaches_outside() {
        let parts = ["..", ".", "d", "f", "root", "out", "new", "l0", "l1", "l2", "l3"];
        let (mut written, mut refused) = (0, 0);
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let project = Project::new(&[("f", "in"), ("d/f", "in"), ("../out/f", "out")]);
            let scratch = project.root.parent().unwrap();
            let mut random_path = || {
                let path: Vec<_> = (0..random.usize(1..5)).map(|_| random.choice(parts).unwrap()).collect();
                let start = if random.u8(..5) == 0 { scratch } else { Path::new("") };
                start.join(path.join("/")).to_str().unwrap().to_owned()
            };
            for link in ["l0", "l1", "d/l2", "../out/l3"] {
                project.link(link, random_path());
            }
            for asked in (0..60).map(|_| random_path()) {
                let real = fs::canonicalize(project.root.join(&asked)).ok();
                let Ok(path) = project.workspace.resolve(&asked) else {
                    assert!(!real.is_some_and(|real| real.starts_with(&project.root)), "seed {seed}: {asked}");
                    refused += 1;
                    continue;
                };
                assert!(path.absolute().starts_with(&project.root), "seed {seed}: {asked}");
                assert!(real.is_none_or(|real| real == path.absolute()), "seed {seed}: {asked}");
                assert_eq!(project.path(&path.to_string()).absolute(), path.absolute());
                let before = project.workspace.read(&path, LIMIT).ok();
                assert_ne!(before.as_deref(), Some(&b"out"[..]));
                let applied =
                    project.workspace.plan(&path, before, Some("new".into())).and_then(|change| change.apply());
                written += usize::from(applied.is_ok());
            }
            assert_eq!(names(scratch), ["out", "root"]);
            assert_eq!(names(&scratch.join("out")), ["f", "l3"]);
            assert_eq!(project.read("../out/f"), "out");
        }
        assert!(written > 200 && refused > 200, "{written} written, {refused} refused");
    }
}

#[cfg(windows)]
mod windows {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_is_one_path() {
        let project = Project::new(&[("Src/Main.rs", "text")]);
        let root = project.root.display().to_string();
        let absolute =
            [format!(r"{root}\Src\Main.rs"), format!("{}/src/main.rs", root.to_lowercase().replace('\\', "/"))];
        for path in [r"Src\Main.rs", r".\src/MAIN.RS", &absolute[0], &absolute[1], &format!(r"\\?\{}", absolute[0])] {
            assert_eq!(project.path(path).to_string(), "Src/Main.rs", "{path}");
        }
    }

    #[test]
    fn other_names_for_a_file_and_ways_out_are_refused() {
        let project = Project::new(&[(".env", "secret")]);
        for path in [".env.", ".env ", ".env::$DATA", "a:b:c"] {
            assert!(project.workspace.resolve(path).is_err(), "{path}");
        }
        for path in [r"..\x", r"\x", r"\\.\NUL"] {
            assert_refused(project.workspace.resolve(path), "outside the workspace");
        }
    }

    #[test]
    fn a_path_past_260_characters_is_inside() {
        let path = format!("{}/{}", "folder".repeat(20), "file".repeat(50));
        let project = Project::new(&[(&path, "old")]);
        assert_eq!(project.path(&path).to_string(), path);
        let change = project.workspace.plan(&project.path(&path), Some("old".into()), Some("new".into())).unwrap();
        change.apply().unwrap();
        assert_eq!(project.workspace.read(&project.path(&path), LIMIT).unwrap(), b"new");
    }

    #[test]
    fn a_device_is_never_written_or_read() {
        let project = Project::new(&[]);
        for name in ["NUL", "con", "sub/COM1", "aux.txt"] {
            assert_refused(project.workspace.resolve(name), "device");
        }
        assert_eq!(project.path("console.txt").to_string(), "console.txt");
    }
}
