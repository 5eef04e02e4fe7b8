use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use harness_workspace::{
    process::{Exit, Finished, Launch},
    sandbox::{Sandbox, SandboxPolicy},
};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub const SECRET: &str = "hush-7d41";
/// Commands may not write here, unlike in the temp folder.
pub const OUTSIDE_TEMP: &str = "/var/tmp";
pub const GIT: &str = "git -c user.name=t -c user.email=t@example.com -c commit.gpgsign=false";

/// A scratch folder that holds `work`, `other`, and a `home` with credentials and the host's state.
pub struct Scene {
    pub top: PathBuf,
    pub policy: SandboxPolicy,
    _scratch: TempDir,
}

impl Scene {
    pub fn new() -> Self {
        Self::within(OUTSIDE_TEMP)
    }

    pub fn within(folder: impl AsRef<Path>) -> Self {
        let scratch = tempfile::tempdir_in(folder).unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let (roots, hidden, home) = (vec![top.join("work")], vec![top.join("home/state")], Some(top.join("home")));
        let scene = Self {
            top,
            policy: SandboxPolicy { roots, writable: vec![], hidden, network: true, home },
            _scratch: scratch,
        };
        for path in ["home/.ssh/id_ed25519", "home/.netrc", "home/state/chat"] {
            scene.write(path, SECRET);
        }
        for path in ["work/file", "other/file", "home/notes"] {
            scene.write(path, "plain");
        }
        scene
    }

    pub fn write(&self, path: &str, content: &str) {
        let path = self.top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn sandbox(&self) -> Sandbox {
        Sandbox::new(self.policy.clone()).unwrap()
    }

    /// Runs in the first root, with the scratch folder in `$T`.
    pub async fn run(&self, sandbox: Option<&Sandbox>, line: &str) -> Finished {
        let launch = Launch::shell(line, &self.policy.roots[0]).env("T", &self.top).env("HOME", self.top.join("home"));
        let process = launch.env("LC_ALL", "C").sandbox(sandbox).spawn().unwrap();
        process.run(Some(Duration::from_secs(120)), &CancellationToken::new(), &mut |_| {}).await
    }

    pub async fn prepare(&self, line: &str) {
        let finished = self.run(None, line).await;
        assert_eq!(finished.exit, Exit::Code(0), "{line}\n{}", finished.output);
    }

    pub async fn allows(&self, lines: &[&str]) {
        let sandbox = self.sandbox();
        for line in lines {
            let finished = self.run(Some(&sandbox), line).await;
            assert_eq!(finished.exit, Exit::Code(0), "{line}\n{}", finished.output);
        }
    }

    pub async fn refuses(&self, lines: &[&str]) {
        let sandbox = self.sandbox();
        for line in lines {
            let Finished { exit, output, .. } = self.run(Some(&sandbox), line).await;
            assert!(matches!(exit, Exit::Code(1..126 | 128)) && !output.contains(SECRET), "{line}\n{exit:?} {output}");
        }
    }
}

/// Whether commands get their own mounts here. Containers and some distributions do not permit that.
pub async fn has_mounts_or_seatbelt() -> bool {
    let scene = Scene::new();
    let unshare = "if [ $(id -u) = 0 ]; then unshare -m true; else unshare -Urm true; fi";
    cfg!(target_os = "macos") || scene.run(None, unshare).await.exit == Exit::Code(0)
}

/// Refuses namespaces to this thread and its children, as a container does.
#[cfg(target_os = "linux")]
pub fn forbid_namespaces() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let (refusal, arch) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new([(libc::SYS_unshare, vec![])].into(), SeccompAction::Allow, refusal, arch);
    seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
}

/// Makes a test of each function, and on Linux a second one without namespaces.
macro_rules! with_each_mechanism {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[tokio::test]
            async fn by_default() {
                super::$name().await;
            }

            #[cfg(target_os = "linux")]
            #[tokio::test]
            async fn with_landlock_alone() {
                crate::sandbox::scene::forbid_namespaces();
                super::$name().await;
            }
        }
    )*};
}
pub(super) use with_each_mechanism;
