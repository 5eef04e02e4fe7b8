use super::{bash, git, project};

#[test]
fn a_repository_that_names_a_program_is_not_proved() {
    let project = project();
    git(&project, "config core.fsmonitor ./x");
    assert!(!bash(&project, "git status").is_read_only());
}

#[test]
fn a_hook_that_status_would_run_is_noticed() {
    let project = project();
    git(&project, "config core.hooksPath hooks");
    assert!(bash(&project, "git status").is_read_only());
    project.write("hooks/post-index-change", "");
    assert!(!bash(&project, "git status").is_read_only());
}

#[test]
fn submodules_and_embedded_repositories_are_judged_by_their_own_config() {
    let project = project();
    git(&project, "clone . inner");
    git(&project, "add inner");
    assert!(bash(&project, "git status").is_read_only());
    git(&project, "-C inner config core.fsmonitor ./x");
    assert!(!bash(&project, "git status").is_read_only());
    git(&project, "clone --bare . bare");
    assert!(!bash(&project, "cd bare && git log").is_read_only());
}

#[test]
fn a_secret_is_not_shown_under_another_name() {
    let project = project();
    let blob = git(&project, "rev-parse HEAD:config/server.pem");
    assert!(!bash(&project, &format!("git show {blob}")).is_read_only());
    git(&project, "checkout config");
    assert!(bash(&project, "git diff").is_read_only());
    git(&project, "mv config/server.pem plain.txt");
    assert_eq!(bash(&project, "git diff --cached").parts[0].reads, [project.root.join("config/server.pem")]);
}

#[test]
fn ripgrep_is_proved_when_the_secrets_are_ignored() {
    let project = project();
    project.write(".gitignore", ".env\n*.pem\n");
    assert!(bash(&project, "rg TOKEN").is_read_only() && bash(&project, "rg --hidden TOKEN").is_read_only());
    assert!(!bash(&project, "rg --no-ignore TOKEN").is_read_only());
}

#[test]
fn a_pinned_toolchain_is_not_asked_for_its_version() {
    let project = project();
    assert!(bash(&project, "cargo --version").is_read_only());
    project.write("rust-toolchain.toml", "[toolchain]\npath = \"./tools\"\n");
    assert!(!bash(&project, "cargo --version").is_read_only());
}
