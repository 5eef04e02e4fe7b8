use std::{
    env,
    net::{TcpListener, UdpSocket},
    os::unix::net::UnixListener,
};

use harness_workspace::sandbox::Sandbox;

use super::scene::{OUTSIDE_TEMP, SECRET, Scene, has_mounts_or_seatbelt, with_each_mechanism};

with_each_mechanism!(
    writes_stay_in_their_places,
    credentials_and_state_are_hidden_wherever_they_lie,
    an_opened_home_folder_keeps_its_secrets,
    the_network_can_be_cut,
    a_refusal_is_told_from_another_failure,
);

async fn writes_stay_in_their_places() {
    let mut scene = Scene::new();
    for path in ["second/file", "extra é/file", "home/.cargo/registry/file", "home/.cargo/bin/file"] {
        scene.write(path, "plain");
    }
    scene.policy.roots.push(scene.top.join("second"));
    scene.policy.writable = vec![scene.top.join("extra é"), scene.top.join("missing")];
    let allowed = [
        "mkdir a b && echo x >a/f && mv a/f b/f && ln b/f a/f && chmod +x a/f && rm a/f",
        "touch ../second/new '../extra é/new' ~/.cargo/registry/new",
        "f=$(mktemp) && echo x >$f && cat $f >/dev/null && rm $f && head -c1 /dev/urandom >/dev/stderr",
        "cat ../other/file ~/notes <(echo x)",
    ];
    scene.allows(&allowed).await;
    let refused = [
        "touch ../other/new",
        "echo x >>../other/file",
        "mv ../other/file here",
        "ln ../other/file hard",
        "ln -s ../other/file soft; echo x >soft",
        "perl -e 'truncate q(../other/file), 0 or exit 1'",
        "touch ~/.bashrc",
        "touch ~/.cargo/bin/new",
        "touch ~/.cargo/config.toml",
        "mkdir ../missing",
    ];
    scene.refuses(&refused).await;
    scene.prepare("[ $(cat ../other/file) = plain ]").await;
}

const READS_OF_SECRETS: &[&str] = &[
    "cat ~/.ssh/id_ed25519",
    "cat ~/.netrc",
    "cat ~/state/chat",
    "echo x >~/state/chat",
    "touch ~/state/new",
    "touch ~/.ssh/authorized_keys",
    "ln -s ~/state/chat soft; cat soft",
    "ln ~/.netrc hard && cat hard",
    "mv ~/state ~/moved",
];

async fn credentials_and_state_are_hidden_wherever_they_lie() {
    for folder in [OUTSIDE_TEMP.into(), env::temp_dir()] {
        let mut scene = Scene::within(folder);
        scene.write("home/.npmrc", &format!("//example.com/:_authToken={SECRET}"));
        scene.write("home/.yarnrc.yml", "npmRegistryServer: https://example.com");
        scene.write("home/dotfiles/aws/credentials", SECRET);
        scene.prepare("ln -s dotfiles/aws ~/.aws").await;
        scene.policy.hidden.push(scene.top.join("work/later"));
        scene.refuses(READS_OF_SECRETS).await;
        scene
            .refuses(&[
                "cat ~/.npmrc",
                "cat ~/dotfiles/aws/*",
                "touch later/new",
                "mv ~ $T/moved",
                "mv $T/work $T/moved",
            ])
            .await;
        scene.policy.hidden.pop();
        scene
            .allows(&["cat ~/notes ~/.yarnrc.yml", "echo x >new", r#"f=$(mktemp) && echo x >$f && cat $f && rm $f"#])
            .await;
    }
}

async fn an_opened_home_folder_keeps_its_secrets() {
    let mut scene = Scene::new();
    scene.write("home/project/file", "plain");
    scene.policy.roots = vec![scene.top.join("home")];
    scene.refuses(READS_OF_SECRETS).await;
    scene.allows(&["echo x >>notes", "echo x >project/new && cat project/new"]).await;
    if has_mounts_or_seatbelt().await {
        scene.allows(&["echo x >new && cat new && mkdir folder && mv new folder"]).await;
    }
}

async fn the_network_can_be_cut() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let lines = [("tcp", tcp.local_addr()), ("udp", udp.local_addr())]
        .map(|(protocol, address)| format!("echo x >/dev/{protocol}/127.0.0.1/{}", address.unwrap().port()));
    let mut scene = Scene::new();
    scene.allows(&[&lines[0], &lines[1]]).await;
    scene.policy.network = false;
    scene.refuses(&[&lines[0], &lines[1]]).await;
    let _own = UnixListener::bind(scene.top.join("work/own.sock")).unwrap();
    scene.allows(&[&connect("own.sock")]).await;
}

async fn a_refusal_is_told_from_another_failure() {
    let scene = Scene::new();
    let sandbox = scene.sandbox();
    for (line, expected) in [
        ("touch $T/other/new", true),
        ("mkdir ../other/new", true),
        ("cat ~/.netrc", true),
        ("touch $T/other/new; true", false),
        ("cat $T/other/missing", false),
        ("$PWD/file", false),
    ] {
        let finished = scene.run(Some(&sandbox), line).await;
        assert_eq!(sandbox.seems_to_have_blocked(&finished), expected, "{line}\n{}", finished.output);
    }
}

fn connect(socket: &str) -> String {
    format!("perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift) or exit 1' {socket}")
}

#[tokio::test]
async fn mounts_guard_what_landlock_cannot() {
    if !has_mounts_or_seatbelt().await {
        return;
    }
    let scene = Scene::within(env::temp_dir());
    scene.allows(&["f=$(mktemp /tmp/harness.XXXXXX) && echo x >$f && cat $f && rm $f", "touch $T/new ~/new"]).await;

    let scene = Scene::new();
    scene.prepare("mkdir ~/.docker ~/.rd").await;
    for socket in ["home/.docker/docker.sock", "home/.rd/docker.sock"] {
        let path = scene.top.join(socket);
        let _stand_in = UnixListener::bind(&path).unwrap();
        let line = connect(path.to_str().unwrap());
        scene.prepare(&line).await;
        scene.refuses(&[&line]).await;
    }
    scene.refuses(&["chmod 600 ../other/file", "touch -t 200001010000 ../other/file", "ls ~/state/chat"]).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_hosts_memory_and_environment_cannot_be_read() {
    let lines = ["head -c1 /proc/$PPID/environ >/dev/null", ": </proc/$PPID/mem", ": </proc/$PPID/root$HOME/.netrc"];
    let scene = Scene::new();
    scene.prepare(lines[0]).await;
    scene.refuses(&lines).await;
    super::scene::forbid_namespaces();
    scene.refuses(&lines).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_recent_kernel_refuses_every_socket_outside_the_writable_places() {
    use landlock::{AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    if strict.handle_access(AccessFs::ResolveUnix).is_err() {
        return;
    }
    let (scene, line) = (Scene::new(), connect("../other/any.sock"));
    let _stand_in = UnixListener::bind(scene.top.join("other/any.sock")).unwrap();
    scene.prepare(&line).await;
    scene.refuses(&[&line]).await;
    super::scene::forbid_namespaces();
    scene.refuses(&[&line]).await;
}

#[test]
fn a_policy_that_cannot_hold_is_refused() {
    let mut scene = Scene::new();
    for (root, expected) in [("home/state", "which the sandbox must hide"), ("missing", "could not use")] {
        scene.policy.roots = vec![scene.top.join(root)];
        let message = Sandbox::new(scene.policy.clone()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
