//! The places that decide which programs git runs: its own folders, its hooks and its config, wherever they lie.
//!
//! Git is asked once for each working tree, and again only when a file that its answer came from has changed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use super::query;
use crate::path::Route;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_SCRIPT_BYTES: u64 = 64 << 10;
const HOOK_NAMES: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit \
    prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update \
    proc-receive post-receive post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite \
    sendemail-validate post-index-change";
/// A hook that names such a file only reads it.
const DATA_EXTENSIONS: &[&str] = &["md", "txt", "log", "json", "lock"];
/// A submodule's name may have slashes, and it may have submodules.
const MAX_MODULE_DEPTH: usize = 12;

type FileStamp = Option<(u64, Option<SystemTime>, Option<SystemTime>)>;

/// What decides the programs that git runs in one working tree. The paths are real, and need not exist.
#[derive(Default)]
pub(crate) struct HookPlaces {
    pub git_folders: Vec<PathBuf>,
    pub hook_folders: Vec<PathBuf>,
    /// Config files and single hooks.
    pub files: Vec<PathBuf>,
    /// What the hooks seem to run.
    scripts: Vec<PathBuf>,
    sources: Vec<(PathBuf, FileStamp)>,
}

/// Answers for many paths at one moment, looking at each folder only once.
pub struct Hooks<'a> {
    roots: &'a [PathBuf],
    /// `None` for a folder that is not the top of a working tree.
    seen: HashMap<PathBuf, Option<Arc<HookPlaces>>>,
}

impl<'a> Hooks<'a> {
    /// For the repositories in and around `roots`.
    pub fn new(roots: &'a [PathBuf]) -> Self {
        Self { roots, seen: HashMap::new() }
    }

    /// Whether a change to the real path `path` can change which programs git runs. This blocks.
    pub fn depend_on(&mut self, path: &Path) -> bool {
        let is_hook_or_config = |it: &Path| it.ends_with("hooks") || it.ends_with("config");
        if path.ancestors().any(|it| is_hook_or_config(it) && it.parent().is_some_and(is_git_folder)) {
            return true;
        }
        let around_roots = self.roots.iter().flat_map(|root| root.ancestors());
        path.ancestors().skip(1).chain(around_roots).any(|folder| {
            // A root in no repository still has the user's own config.
            let is_top = || folder.join(".git").exists() || self.roots.iter().any(|root| top_of(root) == folder);
            let places = self.seen.entry(folder.to_owned()).or_insert_with(|| is_top().then(|| HookPlaces::of(folder)));
            places.as_ref().is_some_and(|places| places.hold(path))
        })
    }
}

/// The git folders of the submodules, at any depth.
pub(crate) fn module_folders(git_folder: &Path) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![(git_folder.join("modules"), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for entry in entries.filter(|it| depth < MAX_MODULE_DEPTH && it.file_type().is_ok_and(|kind| kind.is_dir())) {
            let is_module = is_git_folder(&entry.path());
            pending.push((if is_module { entry.path().join("modules") } else { entry.path() }, depth + 1));
            found.extend(is_module.then(|| entry.path()));
        }
    }
    found
}

/// The top of the working tree around `folder`, or else the folder itself.
pub(crate) fn top_of(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder)
}

fn is_git_folder(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

impl HookPlaces {
    pub fn of(top: &Path) -> Arc<Self> {
        static KNOWN: Mutex<BTreeMap<PathBuf, Arc<HookPlaces>>> = Mutex::new(BTreeMap::new());
        let known = crate::lock(&KNOWN).get(top).cloned();
        known.filter(|places| places.sources.iter().all(|(file, then)| stamp(file) == *then)).unwrap_or_else(|| {
            let mut places = Self::default();
            places.add_tree(top, true);
            let places = Arc::new(places);
            crate::lock(&KNOWN).insert(top.to_owned(), places.clone());
            places
        })
    }

    /// Letter case does not count, as on many file systems.
    fn hold(&self, path: &Path) -> bool {
        let is_same = |one: &Path, other: &Path| one.as_os_str().eq_ignore_ascii_case(other);
        let mut folders = self.git_folders.iter().chain(&self.hook_folders);
        folders.any(|folder| path.ancestors().any(|above| is_same(above, folder)))
            || self.files.iter().chain(&self.scripts).any(|file| is_same(path, file))
    }

    fn add_tree(&mut self, top: &Path, with_modules: bool) {
        let entry = top.join(".git");
        let git_folders = if entry.is_file() || entry.join("commondir").exists() {
            self.watch(&entry);
            ask(top, &["rev-parse", "--git-dir", "--git-common-dir"]).lines().map(|it| real(top, it)).collect()
        } else {
            vec![real(top, ".git")]
        };
        let home = env::home_dir().unwrap_or_default();
        let xdg = env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
        // Git lists only the files that exist.
        let users = [home.join(".gitconfig"), xdg.join("git/config")];
        let own = git_folders.iter().flat_map(|folder| [folder.join("config"), folder.join("config.worktree")]);
        for file in users.into_iter().chain(own).chain(env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from)) {
            self.add_file(&top.join(file));
        }
        let mut hook_folders: Vec<_> = git_folders.iter().map(|folder| folder.join("hooks")).collect();
        let expand = |path: &str| path.strip_prefix("~/").map_or_else(|| PathBuf::from(path), |rest| home.join(rest));
        for line in ask(top, &["config", "--list", "--show-origin"]).lines() {
            let Some((origin, (key, value))) = line.split_once('\t').and_then(|(a, b)| Some((a, b.split_once('=')?)))
            else {
                continue;
            };
            let origin = origin.strip_prefix("file:").map(|file| top.join(unquote(file)));
            origin.iter().for_each(|file| self.add_file(file));
            if key == "core.hookspath" && !value.is_empty() {
                hook_folders.push(top.join(expand(value)));
            } else if key == "core.fsmonitor" || (key.starts_with("hook.") && key.ends_with(".command")) {
                self.add_scripts_in(value, &[top]);
            } else if key.starts_with("include") && key.ends_with(".path") {
                self.add_file(&origin.as_deref().and_then(Path::parent).unwrap_or(top).join(expand(value)));
            }
        }
        hook_folders.iter().for_each(|folder| self.add_hooks(folder, top));
        // A submodule may take its hooks from the working tree around it.
        for module in git_folders.first().filter(|_| with_modules).map(|it| module_folders(it)).unwrap_or_default() {
            let config = module.join("config");
            self.watch(&config);
            let config = read(&config).to_ascii_lowercase();
            if ["hookspath", "[include"].iter().any(|word| config.contains(word))
                && let Some(top) = ask(&module, &["rev-parse", "--show-toplevel"]).lines().next()
            {
                self.add_tree(&real(&module, top), false);
            }
        }
        self.git_folders.extend(git_folders.into_iter().filter(|folder| !top.starts_with(folder)));
    }

    fn add_hooks(&mut self, folder: &Path, top: &Path) {
        self.watch(folder);
        let real_folder = real(folder, "");
        // Where the hooks lie among the project's other files, only they count.
        let is_shared = top.starts_with(&real_folder);
        for hook in HOOK_NAMES.split_whitespace().map(|name| folder.join(name)) {
            if is_shared || hook.symlink_metadata().is_ok() {
                self.add_file(&hook);
                let beside = real(&hook, "").with_file_name("");
                self.add_scripts_in(&read(&hook), &[top, folder, &beside]);
            }
        }
        if !is_shared {
            self.hook_folders.push(real_folder);
            // Husky's stubs in `.husky/_` run the scripts of the same names one folder up.
            if let Some(above) = folder.parent().filter(|_| folder.ends_with("_")) {
                self.add_hooks(above, top);
            }
        }
    }

    /// Takes each word that may name a script. A variable or a substitution before it stands for one of `folders`.
    fn add_scripts_in(&mut self, script: &str, folders: &[&Path]) {
        let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
        for word in lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"$/._-+@".contains(c))) {
            let word = if word.starts_with('$') { &word[word.find('/').unwrap_or(word.len())..] } else { word };
            let is_data = Path::new(word).extension().is_some_and(|it| DATA_EXTENSIONS.iter().any(|data| it == *data));
            let relative = folders.iter().map(|folder| folder.join(word.trim_start_matches('/')));
            for path in relative.chain([PathBuf::from(word)].into_iter().filter(|it| it.is_absolute())) {
                if !is_data && (path.is_file() || (word.contains('/') && !path.exists())) {
                    self.scripts.push(real(&path, ""));
                }
            }
        }
    }

    fn add_file(&mut self, file: &Path) {
        if self.watch(file) {
            self.files.push(real(file, ""));
        }
    }

    /// Makes a change to `path` invalidate these places. Returns false if it was already watched.
    fn watch(&mut self, path: &Path) -> bool {
        let is_new = self.sources.iter().all(|(known, _)| known != path);
        self.sources.extend(is_new.then(|| (path.to_owned(), stamp(path))));
        is_new
    }
}

/// Another user's repository counts too, since its hooks run for them. These queries run none.
fn ask(folder: &Path, arguments: &[&str]) -> String {
    query(folder, &[&["-c", "safe.directory=*"], arguments].concat(), "", TIMEOUT).unwrap_or_default()
}

fn unquote(path: &str) -> String {
    let quoted = path.strip_prefix('"').and_then(|path| path.strip_suffix('"'));
    quoted.map_or_else(|| path.to_owned(), |path| path.replace("\\\"", "\"").replace("\\\\", "\\"))
}

fn real(folder: &Path, path: &str) -> PathBuf {
    let route = Route { path: folder.join(path).components().collect(), follow_last: true };
    route.destination().unwrap_or(route.path)
}

fn read(file: &Path) -> String {
    let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SCRIPT_BYTES);
    is_small.then(|| fs::read(file).ok()).flatten().map(|it| String::from_utf8_lossy(&it).into()).unwrap_or_default()
}

fn stamp(path: &Path) -> FileStamp {
    path.metadata().ok().map(|it| (it.len(), it.modified().ok(), it.created().ok()))
}
