//! Command analysis. No line is run unless it is both expected and proved to be read-only.

mod parts;
mod properties;
mod repositories;
mod verdicts;

use std::process::Command;

use harness_workspace::{
    is_secret,
    shell::{Analysis, Dialect, analyze},
};

use crate::project::Project;

const SECRET: &str = "TOKEN=hush-7d41c0a9e2\n";

/// A repository with an ignored secret, a tracked one that has changed, and links to a secret and to the outside.
fn project() -> Project {
    let project = Project::new(&[
        ("a.txt", "b\na\nb\n"),
        ("b.txt", "a\nc\n"),
        ("my notes.txt", "notes\n"),
        ("data.csv", "name,n\nx,1\ny,2\n"),
        ("README.md", "# TOKEN\n"),
        ("package.json", r#"{"name": "x", "scripts": {"build": "tsc"}}"#),
        ("src/main.rs", "// TODO: TOKEN\nfn main() {\n}\n"),
        ("src/lib.rs", "pub fn one() {}\n"),
        ("docs/guide.md", "TOKEN=public\n"),
        ("flags/-om", ""),
        (".gitignore", ".env\n"),
        (".env.example", "TOKEN=\n"),
        (".env", SECRET),
        ("config/server.pem", SECRET),
        ("../outside.txt", SECRET),
        ("linked/plain.txt", ""),
    ]);
    project.link("link.txt", "a.txt");
    project.link("innocent.txt", ".env");
    project.link("linked/inner.txt", "../.env");
    project.link("flags/out.txt", "../../outside.txt");
    git(&project, "init -b main");
    git(&project, "add .");
    git(&project, "commit -m first");
    project.write("b.txt", "a\nd\n");
    git(&project, "commit -am second");
    project.write("a.txt", "b\na\nb\nc\n");
    project.write("config/server.pem", SECRET.repeat(2));
    project
}

fn git(project: &Project, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments.split(' '));
    let output = git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&project.root).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn judge(project: &Project, line: &str, dialect: Dialect) -> Analysis {
    analyze(line, dialect, &project.root, &project.workspace, &is_secret)
}

fn bash(project: &Project, line: &str) -> Analysis {
    judge(project, line, Dialect::Bash)
}

/// The lines under a heading of `lines.txt`.
fn lines(heading: &str) -> Vec<String> {
    let section = include_str!("lines.txt").split_once(&format!("\n[{heading}]\n")).unwrap().1;
    section.lines().take_while(|line| !line.is_empty()).map(|line| line.replace('⏎', "\n")).collect()
}
