//! `kind: Harness` agents: YAML files that narrow and tune a task, and can never widen what it may do.

mod profile;

use std::path::Path;

use harness_protocol::{AgentInfo, Agents, Fix};
use harness_workspace::Workspace;

pub(crate) use self::profile::Profile;
use super::skills;
use crate::error::{Error, Result};
use crate::jsonc;

const FOLDER: &str = ".harness/agents";

/// Every agent file, the wrong ones too.
fn discover(workspace: &Workspace) -> Vec<(AgentInfo, Profile)> {
    let entries =
        workspace.roots().iter().filter_map(|root| std::fs::read_dir(root.join(FOLDER)).ok()).flatten().flatten();
    let mut paths: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|it| it == "yaml" || it == "yml"))
        .collect();
    paths.sort();
    let mut found: Vec<(AgentInfo, Profile)> = Vec::new();
    for path in paths {
        let text = read_inside(&path, workspace);
        let mut profile = text.clone().and_then(|text| Profile::parse(&path, &text, workspace));
        let file = profile.as_ref().ok().and_then(|profile| profile.0.clone()).unwrap_or_default();
        // A wrong file keeps its name where that can be read, so that choosing it gives its error.
        let typed = text.ok().and_then(|text| {
            Some(text.lines().find_map(|line| line.strip_prefix("name:"))?.trim().trim_matches(['"', '\'']).to_owned())
        });
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = [Some(file.name), typed].into_iter().flatten().find(|name| !name.is_empty()).unwrap_or(stem);
        if let Some((other, _)) = found.iter().find(|(other, _)| other.name == name) {
            profile =
                Err(Error::in_file(&path, None, format!("{} already has the name `{name}`.", other.absolute_path)));
        }
        let info = AgentInfo {
            display_name: file.display_name.unwrap_or_else(|| name.clone()),
            description: file.description.unwrap_or_default(),
            model: file.model.and_then(|model| model.id),
            absolute_path: path.to_string_lossy().into_owned(),
            problem: profile.as_ref().err().map(|error| error.notice.clone()),
            name,
        };
        found.push((info, profile.unwrap_or_default()));
    }
    found
}

/// An error would quote the file, so a link to a secret or to the outside is not followed.
fn read_inside(path: &Path, workspace: &Workspace) -> Result<String> {
    skills::ensure_project_file(path, workspace)?;
    Ok(jsonc::read_text(path)?.unwrap_or_default())
}

/// Without a name, the profile that changes nothing.
pub(crate) fn find(workspace: &Workspace, name: Option<&str>) -> Result<Profile> {
    let Some(name) = name else { return Ok(Profile::default()) };
    let found = discover(workspace);
    let names: Vec<_> = found.iter().map(|(info, _)| info.name.as_str()).collect();
    let others = if names.is_empty() { "It has none.".to_owned() } else { format!("It has: {}.", names.join(", ")) };
    let missing = || Error::new(format!("There is no agent `{name}` in {FOLDER}. {others}")).with_fix(Fix::ChooseAgent);
    let (info, profile) = found.iter().find(|(info, _)| info.name == name).ok_or_else(missing)?;
    info.problem.clone().map_or_else(|| Ok(profile.clone()), |problem| Err(Error::from(problem)))
}

pub(crate) fn list(workspace: &Workspace, active: Option<String>) -> Agents {
    let folder = workspace.roots()[0].join(FOLDER).to_string_lossy().into_owned();
    Agents { agents: discover(workspace).into_iter().map(|(info, _)| info).collect(), active, folder }
}
