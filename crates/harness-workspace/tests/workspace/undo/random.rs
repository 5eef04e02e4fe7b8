//! Random steps, with and without a user who edits between them.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use fastrand::Rng;
use harness_workspace::checkpoint::RevertOutcome;

use super::{SMALL, Tracked, Tree, below};
use crate::project::Project;

const STEPS: usize = 6;

/// Each line that it writes is unique and says who wrote it.
struct Author<'a> {
    root: &'a Path,
    name: &'static str,
    random: Rng,
}

impl Author<'_> {
    fn line(&mut self) -> String {
        format!("{} {}\n", self.name, self.random.u64(..))
    }

    /// Few names, so that steps collide. No link is on the way.
    fn path(&mut self) -> PathBuf {
        let mut path = self.root.join(self.random.char('a'..='d').to_string());
        while !path.is_symlink() && !path.is_file() && self.random.bool() {
            path.push(self.random.char('a'..='b').to_string());
        }
        path
    }

    fn edit(&mut self) {
        let files = below(self.root).into_iter().filter(|path| !path.is_symlink() && path.is_file());
        let Some(path) = self.random.choice(files.collect::<Vec<_>>()) else { return };
        let mut lines: Vec<_> = fs::read_to_string(&path).unwrap().split_inclusive('\n').map(String::from).collect();
        let start = self.random.usize(..=lines.len());
        let end = (start + self.random.usize(..2)).min(lines.len());
        lines.splice(start..end, [self.line()]);
        fs::write(path, lines.concat()).unwrap();
    }

    fn act(&mut self) {
        let (path, other, action) = (self.path(), self.path(), self.random.u8(..12));
        if action < 5 {
            return self.edit();
        }
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        #[cfg(unix)]
        if action == 5 && !path.is_symlink() {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(0o700 | self.random.u32(..0o100));
            let _ = fs::set_permissions(&path, mode);
            return;
        }
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        match action {
            6 => drop(fs::rename(other, path)),
            // Making a link takes a privilege on Windows.
            #[cfg(unix)]
            7 => std::os::unix::fs::symlink(other, path).unwrap(),
            8 => fs::create_dir(path).unwrap(),
            9 | 10 => fs::write(path, (0..12).map(|_| self.line()).collect::<String>()).unwrap(),
            _ => {}
        }
    }
}

fn start() -> Tracked {
    let [a, b, c] = [1, 21, 41].map(|first| (first..first + 20).map(|line| format!("{line}\n")).collect::<String>());
    Tracked::of(Project::new(&[("a/a", &a), ("b", &b), ("c", &c)]), SMALL)
}

fn lines_of(author: &str, tree: &Tree) -> BTreeSet<String> {
    let texts = tree.values().map(|(_, content)| str::from_utf8(content).unwrap());
    texts.flat_map(str::lines).filter(|line| line.starts_with(author)).map(String::from).collect()
}

#[test]
fn reverting_to_any_step_restores_exactly_its_tree() {
    for seed in 0..40 {
        let project = start();
        let mut agent = Author { root: &project.root, name: "agent", random: Rng::with_seed(seed) };
        let (mut trees, mut steps) = (Vec::new(), Vec::new());
        for _ in 0..STEPS {
            trees.push(project.tree());
            steps.push(project.track(|| (0..3).for_each(|_| agent.act())));
        }
        let last = project.tree();
        for (step, tree) in trees.iter().enumerate() {
            let revert = project.apply(&project.plan(&steps[step..]));
            assert_eq!(project.tree(), *tree, "seed {seed}, step {step}");
            project.revert(&[revert]);
            assert_eq!(project.tree(), last, "seed {seed}, back from step {step}");
        }
    }
}

#[test]
fn a_revert_never_loses_a_line_of_the_user() {
    let (mut merges, mut conflicts) = (0, 0);
    for seed in 0..100 {
        let project = start();
        let mut agent = Author { root: &project.root, name: "agent", random: Rng::with_seed(seed) };
        let mut user = Author { root: &project.root, name: "user", random: Rng::with_seed(!seed) };
        let mut steps = Vec::new();
        for _ in 0..STEPS {
            steps.push(project.track(|| (0..2).for_each(|_| agent.act())));
            if user.random.bool() { user.edit() } else { user.act() }
        }
        let last = project.tree();
        for step in 0..STEPS {
            let plan = project.plan(&steps[step..]);
            let revert = project.apply(&plan);
            let now = project.tree();
            let lost = &lines_of("user", &last) - &lines_of("user", &now);
            assert!(lost.is_empty(), "seed {seed}, step {step}: {lost:?}");
            for entry in &plan.entries {
                let path = entry.path.strip_prefix(&project.root).unwrap();
                merges += usize::from(entry.outcome == RevertOutcome::Merge);
                if matches!(entry.outcome, RevertOutcome::Conflict { .. }) {
                    conflicts += 1;
                    assert_eq!(now.get(path), last.get(path), "seed {seed}, step {step}");
                }
            }
            project.revert(&[revert]);
            assert_eq!(project.tree(), last, "seed {seed}, back from step {step}");
        }
    }
    assert!(merges > 50 && conflicts > 50, "{merges} merges, {conflicts} conflicts");
}
