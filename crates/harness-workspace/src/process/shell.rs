use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::LazyLock,
};

/// The shell that runs command lines. It is not the user's login shell, so that models can rely on its syntax.
#[derive(Debug, Clone)]
pub struct Shell {
    name: &'static str,
    program: PathBuf,
}

impl Shell {
    /// bash, else sh. On Windows, PowerShell 7, else Windows PowerShell.
    pub fn system() -> Self {
        static SYSTEM: LazyLock<Shell> = LazyLock::new(|| {
            let [(name, file), (fallback_name, fallback)] = if cfg!(windows) {
                [("PowerShell 7", "pwsh.exe"), ("Windows PowerShell 5.1", "powershell.exe")]
            } else {
                [("bash", "bash"), ("sh", "/bin/sh")]
            };
            // A relative entry of PATH would let a project supply the shell.
            let path = env::var_os("PATH").unwrap_or_default();
            let found =
                env::split_paths(&path).map(|folder| folder.join(file)).find(|it| it.is_absolute() && it.is_file());
            found.map_or(Shell { name: fallback_name, program: fallback.into() }, |program| Shell { name, program })
        });
        SYSTEM.clone()
    }

    /// The name to tell the model.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub(super) fn program(&self) -> &Path {
        &self.program
    }

    pub(super) fn arguments(&self, line: &str) -> Vec<OsString> {
        if cfg!(windows) {
            // By default PowerShell reads and writes in the console's code page, and turns every failure into exit code 1.
            let script = format!(
                "$OutputEncoding = [Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new(); \
                 $ProgressPreference = 'SilentlyContinue'; {line}\n\
                 if (-not $?) {{ if ($LASTEXITCODE) {{ exit $LASTEXITCODE }} else {{ exit 1 }} }}"
            );
            ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", &script].map(OsString::from).into()
        } else {
            // Under SSH, bash would otherwise read .bashrc.
            let options = (self.name == "bash").then_some("--norc");
            options.into_iter().chain(["-c", "--", line]).map(OsString::from).collect()
        }
    }
}
