//! Where common services listen.

use std::path::{Path, PathBuf};

use crate::home_folder::variable;

/// Services that would act for a command outside the sandbox: sockets, and folders that hold only sockets.
const SYSTEM_SOCKETS: &[&str] = &[
    "/var/run/docker.sock",
    "/run/docker",
    "/run/containerd",
    "/run/podman",
    "/run/crio",
    "/run/libvirt",
    "/run/dbus",
    "/run/systemd/private",
    "/run/snapd.socket",
    "/run/WSL",
    "/var/lib/incus/unix.socket",
    "/var/snap/lxd/common/lxd/unix.socket",
    "/tmp/.X11-unix",
];
const SESSION_SOCKETS: &[&str] = &["docker.sock", "podman", "bus", "systemd", "gnupg", "keyring"];
const HOME_SOCKETS: &[&str] = &[".colima", ".lima", ".orbstack/run", ".rd/docker.sock"];
const SOCKET_VARIABLES: &[&str] = &["DOCKER_HOST", "CONTAINER_HOST", "SSH_AUTH_SOCK", "VSCODE_IPC_HOOK_CLI"];

pub(super) fn known(home: Option<&Path>) -> impl Iterator<Item = PathBuf> {
    let session = variable("XDG_RUNTIME_DIR").into_iter();
    let tmux = format!("/tmp/tmux-{}", rustix::process::getuid().as_raw());
    (SYSTEM_SOCKETS.iter().map(PathBuf::from).chain([tmux.into()]))
        .chain(session.flat_map(|folder| SESSION_SOCKETS.iter().map(move |name| folder.join(name))))
        .chain(SOCKET_VARIABLES.iter().copied().filter_map(variable))
        .chain(home.into_iter().flat_map(|home| HOME_SOCKETS.iter().map(|name| home.join(name))))
}
