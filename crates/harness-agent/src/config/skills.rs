//! Agent Skills: folders with a `SKILL.md`. The model is sent only names and descriptions until it loads one.

use std::path::{Path, PathBuf};

use harness_protocol::{Level, Notice, SkillInfo};
use harness_workspace::checkpoint::Hash;
use harness_workspace::text::shorten;
use harness_workspace::{Workspace, is_secret};

use super::Config;
use super::front_matter::FrontMatter;
use crate::error::{Error, Result};
use crate::jsonc;
use crate::log::Attached;

const FOLDERS: &[&str] = &[".harness/skills", ".agents/skills", ".claude/skills"];
const MAX_DESCRIPTION_BYTES: usize = 1024;
const MAX_LISTED_FILES: usize = 100;
/// `read_file` takes a path that starts with this as one inside a skill, which may lie outside the workspace.
pub(crate) const SKILL_SCHEME: &str = "skill://";

/// The program for each kind of script. A file with another ending must be executable, and under `scripts/`.
const INTERPRETERS: &[(&str, &str)] = &[
    ("py", if cfg!(windows) { "python" } else { "python3" }),
    ("sh", "bash"),
    ("js", "node"),
    ("mjs", "node"),
    ("cjs", "node"),
    ("rb", "ruby"),
    ("ps1", "pwsh -File"),
];

#[derive(Clone)]
pub(crate) struct Skill {
    pub name: String,
    description: String,
    folder: PathBuf,
    body: String,
}

/// The project's skills, then the user's. The first of a name wins. Also returns what the user should be told.
pub(crate) fn discover(workspace: &Workspace) -> (Vec<Skill>, Vec<Notice>) {
    let (mut skills, mut warnings) = (Vec::<Skill>::new(), Vec::new());
    let mut warn = |what: String, Error { notice: cause, .. }| {
        warnings.push(Notice { level: Level::Warning, text: format!("{what} {}", cause.text), ..cause });
    };
    let places =
        workspace.roots().iter().map(|root| (root.clone(), true)).chain(std::env::home_dir().map(|home| (home, false)));
    for (place, is_project) in places {
        for file in
            FOLDERS.iter().flat_map(|folder| entries(&place.join(folder))).flat_map(|entry| skill_files(&entry, 1))
        {
            let checked = if is_project { ensure_project_file(&file, workspace) } else { Ok(()) };
            match checked.and_then(|()| Skill::read(&file)) {
                Ok((skill, _)) if skills.iter().any(|known| known.name == skill.name) => {}
                Ok((skill, typed_name)) => {
                    if typed_name != skill.name {
                        let rule = "a name is up to 64 lower-case letters, digits and hyphens.";
                        warn(
                            format!("The skill `{typed_name}` goes by `{}`.", skill.name),
                            Error::in_file(&file, None, rule),
                        );
                    }
                    skills.push(skill);
                }
                Err(error) => warn("A skill was skipped.".to_owned(), error),
            }
        }
    }
    (skills, warnings)
}

/// People group skills in folders, so those without a `SKILL.md` are searched in turn.
fn skill_files(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = entries(folder);
    match entries.iter().find(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))) {
        Some(file) => vec![file.clone()],
        None => entries.iter().filter(|_| depth > 0).flat_map(|entry| skill_files(entry, depth - 1)).collect(),
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn ensure_project_file(path: &Path, workspace: &Workspace) -> Result<()> {
    let real = dunce::canonicalize(path).map_err(|error| Error::in_file(path, None, error))?;
    let is_inside = workspace.roots().iter().any(|root| real.starts_with(root));
    if is_inside && !is_secret(&real) {
        Ok(())
    } else {
        Err(Error::in_file(path, None, "it links to a secret file or out of the workspace."))
    }
}

impl Skill {
    /// Also gives its name as it was typed.
    fn read(file: &Path) -> Result<(Self, String)> {
        let text = jsonc::read_text(file)?.unwrap_or_default();
        let text = harness_workspace::text::to_lf(&text);
        let matter = FrontMatter::of(&text).filter(|matter| matter.body.is_some());
        let description = matter.as_ref().and_then(|matter| matter.text("description"));
        let (Some(matter), Some(description)) = (matter, description) else {
            return Err(Error::in_file(
                file,
                Some(1),
                "it needs front matter, between two `---` lines, with a `description`.",
            ));
        };
        let folder = file.parent().unwrap_or(file);
        let name = matter
            .text("name")
            .filter(|name| name.contains(char::is_alphanumeric))
            .unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into_owned());
        // It has to work as a slash command and in a path.
        let lower = name.to_lowercase();
        let words: Vec<_> = lower
            .split(|c: char| !c.is_alphanumeric() && !"-_.:".contains(c))
            .filter(|word| !word.is_empty())
            .collect();
        let skill = Self {
            name: words.join("-").chars().take(64).collect(),
            description: shorten(&description, MAX_DESCRIPTION_BYTES),
            folder: dunce::canonicalize(folder).map_err(|error| Error::in_file(file, None, error))?,
            body: matter.body.unwrap_or_default().trim().to_owned(),
        };
        Ok((skill, name))
    }

    /// Confines reads and scripts to the skill's own folder.
    pub fn as_workspace(&self) -> Result<Workspace> {
        Ok(Workspace::open(std::slice::from_ref(&self.folder), false)?)
    }

    /// Its other files, from its folder.
    fn files(&self) -> Vec<PathBuf> {
        let walk = harness_workspace::guarded_walk(&self.folder, |entry| entry.file_name() != "node_modules", |_| {})
            .parents(false)
            .max_depth(Some(4))
            .sort_by_file_name(Ord::cmp)
            .build();
        let files = walk
            .flatten()
            .filter(|entry| entry.path().is_file() && !entry.file_name().eq_ignore_ascii_case("SKILL.md"));
        files
            .filter_map(|entry| Some(entry.path().strip_prefix(&self.folder).ok()?.to_owned()))
            .take(MAX_LISTED_FILES)
            .collect()
    }

    pub fn scripts(&self) -> Vec<String> {
        self.files().iter().filter(|file| interpreter(file).is_some()).map(|file| slashed(file)).collect()
    }

    /// What the model gets when the skill is loaded. It outlasts compaction.
    pub fn load(&self) -> Attached {
        let files: Vec<_> = self.files().iter().map(|file| slashed(file)).collect();
        let files = if files.is_empty() {
            String::new()
        } else {
            format!("Its files, which read_file reads at {SKILL_SCHEME}{}/PATH: {}\n", self.name, files.join(", "))
        };
        let text = format!("## The skill {}\n{}\n{files}", self.name, self.body);
        Attached { path: format!("the skill {}", self.name), hash: Hash::of(text.as_bytes()), text, lasting: true }
    }
}

/// What goes before a script's path to run it. `None` if the file is no script.
pub(crate) fn interpreter(file: &Path) -> Option<&'static str> {
    let known = INTERPRETERS.iter().find(|(ending, _)| file.extension().is_some_and(|it| it == *ending));
    known.map(|(_, program)| *program).or_else(|| {
        (file.starts_with("scripts") && file.extension().is_none()).then_some(if cfg!(windows) { "&" } else { "" })
    })
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The skills' part of the system message.
pub(crate) fn render(skills: &[Skill]) -> String {
    let lines: String = skills.iter().map(|skill| format!("- {}: {}\n", skill.name, skill.description)).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("# Skills\nCall load_skill before a task that one of these fits.\n{lines}")
    }
}

pub(crate) fn find<'a>(skills: &'a [Skill], name: &str) -> Result<&'a Skill> {
    skills.iter().find(|skill| skill.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = skills.iter().map(|skill| skill.name.as_str()).collect();
        Error::new(format!("There is no skill `{name}`. The skills are: {}.", names.join(", ")))
    })
}

pub(crate) fn list(config: &Config) -> Result<Vec<SkillInfo>> {
    let described = discover(config.check()?).0.into_iter().map(|skill| SkillInfo {
        enabled: !config.settings.disabled_skills.contains(&skill.name),
        absolute_path: skill.folder.join("SKILL.md").to_string_lossy().into_owned(),
        name: skill.name,
        description: skill.description,
    });
    Ok(described.collect())
}
