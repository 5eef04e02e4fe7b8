//! Where common tools keep their credentials and download caches.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// A path starts at the home folder, or at one of the folders that [`HomeFolder::expand`] knows.
const CREDENTIALS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".oci",
    ".password-store",
    ".netrc",
    ".git-credentials",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".vault-token",
    ".s3cfg",
    ".boto",
    ".gem/credentials",
    ".terraform.d/credentials.tfrc.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".mozilla",
    "Library/Keychains",
    "Library/Cookies",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "$XDG_CACHE_HOME/huggingface/token",
    "$XDG_CONFIG_HOME/chromium",
    "$XDG_CONFIG_HOME/containers/auth.json",
    "$XDG_CONFIG_HOME/doctl",
    "$XDG_CONFIG_HOME/gcloud",
    "$XDG_CONFIG_HOME/gh",
    "$XDG_CONFIG_HOME/git/credentials",
    "$XDG_CONFIG_HOME/github-copilot",
    "$XDG_CONFIG_HOME/glab-cli",
    "$XDG_CONFIG_HOME/google-chrome",
    "$XDG_CONFIG_HOME/op",
    "$XDG_CONFIG_HOME/rclone",
    "$XDG_CONFIG_HOME/sops",
];

/// These also choose the registry, so they are hidden only when they hold one of [`LOGIN_KEYS`].
const REGISTRY_SETTINGS: &[&str] = &[".npmrc", ".yarnrc.yml"];
const LOGIN_KEYS: &[&str] = &["_auth", "_password", "npmAuth"];

/// Each program's caches. `$CACHES` is the system's folder for them.
const CACHES: &[(&str, &[&str])] = &[
    ("cargo", &["$CARGO_HOME/registry", "$CARGO_HOME/git"]),
    ("npm", &["$npm_config_cache/_cacache", "$npm_config_cache/_logs", "$CACHES/node-gyp"]),
    ("yarn", &["$CACHES/yarn", ".yarn/berry/cache", ".yarn/berry/metadata"]),
    ("pnpm", &["$PNPM_HOME/store", "$CACHES/pnpm"]),
    ("bun", &[".bun/install/cache"]),
    ("deno", &["$CACHES/deno"]),
    ("python3", &["$CACHES/pip"]),
    ("uv", &["$XDG_CACHE_HOME/uv"]),
    ("poetry", &["$CACHES/pypoetry/cache", "$CACHES/pypoetry/artifacts"]),
    ("go", &["$GOPATH/pkg/mod", "$GOPATH/pkg/sumdb", "$CACHES/go-build"]),
    ("mvn", &[".m2/repository"]),
    ("gradle", &[".gradle/caches"]),
    ("dotnet", &[".nuget/packages"]),
    ("composer", &["$CACHES/composer"]),
];
#[cfg(any(target_os = "linux", target_os = "macos"))]
const CACHE_LOCKS: &[&str] = &["$CARGO_HOME/.package-cache", "$CARGO_HOME/.package-cache-mutate"];

pub(crate) struct HomeFolder<'a>(pub &'a Path);

impl HomeFolder<'_> {
    pub fn credentials(&self) -> impl Iterator<Item = PathBuf> {
        let holds_login = |path: &PathBuf| {
            path.is_file() && fs::read_to_string(path).is_ok_and(|text| LOGIN_KEYS.iter().any(|key| text.contains(key)))
        };
        self.expand_all(CREDENTIALS).chain(self.expand_all(REGISTRY_SETTINGS).filter(holds_login))
    }

    /// Whether or not they exist.
    pub fn known_caches(&self) -> impl Iterator<Item = PathBuf> {
        CACHES.iter().flat_map(|(_, folders)| self.expand_all(folders))
    }

    /// A command could not create a missing cache, so this does, if its program is installed.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    pub fn caches(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut caches: Vec<_> = self.expand_all(CACHE_LOCKS).filter(|lock| is_wanted(lock)).collect();
        for (program, folders) in CACHES {
            let first = caches.len();
            caches.extend(self.expand_all(folders).filter(|folder| is_wanted(folder)));
            let added = &caches[first..];
            if !added.iter().all(|folder| folder.exists()) && self.0.is_dir() && which::which_global(program).is_ok() {
                // A cache that cannot be made is left out, and its program says so.
                added.iter().for_each(|folder| drop(fs::create_dir_all(folder)));
            }
        }
        caches
    }

    fn expand_all(&self, paths: &[&str]) -> impl Iterator<Item = PathBuf> {
        paths.iter().map(|path| self.expand(path))
    }

    fn expand(&self, path: &str) -> PathBuf {
        let Some((name, rest)) = path.strip_prefix('$').and_then(|path| path.split_once('/')) else {
            return self.0.join(path);
        };
        let is_mac = cfg!(target_os = "macos");
        let (name, default) = match name {
            "CACHES" if is_mac => return self.0.join("Library/Caches").join(rest),
            "CACHES" | "XDG_CACHE_HOME" => ("XDG_CACHE_HOME", ".cache"),
            "XDG_CONFIG_HOME" => (name, ".config"),
            "CARGO_HOME" => (name, ".cargo"),
            "GOPATH" => (name, "go"),
            "npm_config_cache" => (name, ".npm"),
            "PNPM_HOME" => (name, if is_mac { "Library/pnpm" } else { ".local/share/pnpm" }),
            _ => unreachable!("the tables name no other folder"),
        };
        // The variables apply only to the home folder that the environment names.
        let moved = variable(name).filter(|_| env::home_dir().as_deref() == Some(self.0));
        moved.unwrap_or_else(|| self.0.join(default)).join(rest)
    }
}

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var(name).ok()?.trim_start_matches("unix://"));
    path.is_absolute().then_some(path)
}
