//! Everyday tools work inside. None of these needs a network.

use std::{env, path::Path};

use super::scene::{GIT, Scene, has_mounts_or_seatbelt, with_each_mechanism};

with_each_mechanism!(git_commits, a_git_file_opens_no_other_folder, cargo_builds, npm_installs, pip_installs_in_a_venv);

async fn git_commits() {
    let mut scene = Scene::new();
    let commit = format!("echo x >>file && git add file && {GIT} commit -qm change");
    scene.allows(&["git init -q && git config user.name t", &commit]).await;
    let module = format!("{GIT} -c protocol.file.allow=always submodule -q add $T/work module");
    scene.prepare(&format!("mkdir sub && git worktree add -q ../linked && {module}")).await;
    for root in ["work", "work/sub", "linked", "work/module"] {
        scene.policy.roots = vec![scene.top.join(root)];
        scene.allows(&[&commit]).await;
        if has_mounts_or_seatbelt().await {
            scene.refuses(&["touch $(git rev-parse --git-common-dir)/hooks/pre-commit"]).await;
        }
        if root != "work" {
            scene.refuses(&["touch $T/work/new"]).await;
        }
    }
}

async fn a_git_file_opens_no_other_folder() {
    let scene = Scene::new();
    scene
        .prepare(&format!(
            "cd ../other && git init -q && {GIT} commit -qm x --allow-empty && git worktree add -q ../linked"
        ))
        .await;
    for target in ["../other", "../other/.git", "../other/.git/worktrees/linked"] {
        scene.write("work/.git", &format!("gitdir: {target}\n"));
        scene.refuses(&[&format!("touch {target}/new")]).await;
    }
}

async fn cargo_builds() {
    let scene = Scene::new();
    scene.write("work/Cargo.toml", "[package]\nname = 'demo'\nedition = '2021'\n[workspace]\n");
    scene.write("work/src/main.rs", "fn main() {}");
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let line = format!(
        "unset CARGO_HOME CARGO_TARGET_DIR; PATH='{toolchain}':$PATH; cargo build --offline && target/debug/demo"
    );
    scene.allows(&[&line]).await;
}

async fn npm_installs() {
    let scene = Scene::new();
    scene.write("other/package/package.json", r#"{"name": "demo", "version": "1.0.0"}"#);
    scene.write("work/package.json", "{}");
    scene.prepare("tar -C ../other -czf demo.tgz package").await;
    let install = "npm install --offline --no-audit --no-update-notifier --cache ~/.npm ./demo.tgz";
    scene.allows(&[install, "ls node_modules/demo/package.json ~/.npm/_cacache/content-v2"]).await;
}

async fn pip_installs_in_a_venv() {
    let scene = Scene::new();
    scene.write("work/wheel/demo.py", "");
    scene.write("work/wheel/demo-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1\n");
    scene.write("work/wheel/demo-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n");
    scene.write("work/wheel/demo-1.dist-info/RECORD", "");
    let steps = [
        "cd wheel && python3 -m zipfile -c ../demo-1-py3-none-any.whl *",
        "python3 -m venv venv && venv/bin/pip install --no-index --disable-pip-version-check *.whl",
        "venv/bin/python -c 'import demo, multiprocessing, os; multiprocessing.Lock(); os.openpty()'",
    ];
    scene.allows(&steps).await;
}
