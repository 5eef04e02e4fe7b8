//! A change is captured, or its card says beforehand that it will not be.

use super::*;

#[test]
fn ignored_data_and_named_large_files_come_back() {
    let ignored = |folder: &str| format!("echo {folder}/ >.gitignore; mkdir {folder}; echo mine >{folder}/f");
    let large = "mkdir d; truncate -s 17M d/large; echo 'rm \"$1\"' >tool.sh".to_owned();
    let cases: [(String, &[&str]); 7] = [
        (ignored("output") + "; touch package.json", &["rm -r output"]),
        (ignored("build"), &["rm -r $(echo build)"]),
        ("mkdir dist; echo mine >dist/f; touch package.json".into(), &["echo dist/ >.gitignore", "rm -r dist"]),
        (large.clone(), &["gzip d/large"]),
        (large.clone(), &["rm -r d"]),
        (large.clone(), &["sh tool.sh d/large"]),
        (large, &["mv d/large moved", "echo more >>$(echo mov)ed"]),
    ];
    for (setup, lines) in cases {
        let project = Project::new();
        sh(&project, &setup);
        let before = tree(&project.root);
        project
            .run(lines.iter().map(|line| command(line)).chain([done()]).map(Step::from).collect(), &["--auto"])
            .exits(0);
        project.offline(&["revert", "--yes"]).exits(0);
        assert!(tree(&project.root) == before, "{lines:?} left {}", names(&project));
    }
}

#[test]
fn the_card_names_what_could_not_be_restored() {
    let project = Project::with(&[("package.json", ""), (".gitignore", "dist"), ("dist/f", ""), ("../outside", "")]);
    sh(&project, "mkdir -p data src/__pycache__; truncate -s 300M data/huge; git init -q lib");
    for (line, named) in [
        ("rm -r dist", Some("dist (it is a dependency, build or tool folder)")),
        ("rm dist/f", Some("dist/f (")),
        ("rm -r data", Some("data/huge (it is over the size limit")),
        ("rm -rf lib", Some("lib/.git (it is a repository's own data)")),
        ("echo x >../outside", Some("outside (it is outside the workspace)")),
        ("rm -r src", None),
        ("touch dist/new 2>/dev/null", None),
    ] {
        // Nobody answers the card, so the line never runs.
        let card = project.run(script![command(line), done()], &[]).exits(0).stderr.clone();
        assert_eq!(card.contains("Revert cannot restore"), named.is_some(), "{line}: {card}");
        assert_has(card, &[named.unwrap_or_default(), "Not every change by a command can be undone here"]);
    }
}

#[test]
fn the_hooks_of_a_new_repository_and_of_a_submodule_are_changes() {
    let setup = "git init -q ../lib; git -C ../lib commit -qm x --allow-empty; git init -q; \
        git -c protocol.file.allow=always submodule add -q ../lib sub";
    let (project, hooks) = (Project::new(), ["new/.git/hooks/pre-commit", ".git/modules/sub/hooks/pre-commit"]);
    sh(&project, setup);
    let line = format!("git init -q new; echo true | tee {}", hooks.join(" "));
    let run = project.run(script![command(&line), done()], &["--auto", "--set", "sandbox.mode=off"]).exits(0);
    assert_has(run.stderr.lines().find(|line| line.contains("decides what")).unwrap_or_default(), &hooks);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(hooks.map(|hook| project.root.join(hook).exists()), [false; 2]);
}
