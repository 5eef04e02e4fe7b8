//! Random moves, archives, large and ignored files and git commands, and then random partial reverts.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

const NAMES: [&str; 5] = ["a", "b", "d/c", "output/r", "large"];
/// Every line of the user's starts with `user-`. The large file is mostly zeros, which are quick to pack.
const SETUP: &str = "mkdir d output; echo output/ >.gitignore
    for f in a b d/c output/r large; do seq -f \"user-$f-%g\" 12 >$f; done; truncate -s 17M large
    git init -q; git add .gitignore a b d; git commit -qm first; git switch -qc other; echo other >>a
    git commit -qam other; git switch -q main; echo user-stashed >>b; git stash -q; echo user-uncommitted >>d/c";
/// Prints the user's lines wherever they are: in files, in archives, and in git's commits and stash.
const FIND_LINES: &str = "{ find . -name .git -prune -o -type f -exec gzip -cdf {} + | tr -d '\\0'
    git log -p -m --all $(git stash list --format=%H); } | grep -ao 'user-[a-z0-9/-]*' || true";

fn user_lines(project: &Project) -> BTreeSet<String> {
    sh(project, FIND_LINES).lines().map(str::to_owned).collect()
}

fn draw_line(random: &mut Rng, step: usize) -> String {
    let [path, other] = [(); 2].map(|()| random.choice(NAMES).unwrap());
    // A large file that the line does not name outright is not captured.
    let path = if random.bool() { format!("$(echo {}){}", &path[..1], &path[1..]) } else { path.to_owned() };
    match random.u8(..11) {
        0 => format!("mv {path} moved{step}"),
        1 => format!("mv {path} moved{step} && echo agent >>moved{step}"),
        2 => format!("gzip -1 {path}"),
        3 => format!("gzip -1c {path} >copy{step}.gz && rm {path}"),
        4 => format!("tar cf pack{step}.tar d output && rm -r d output"),
        5 => format!("cat {path} >>{other} && rm {path}"),
        6 => format!("echo agent >>{path}"),
        7 => "git stash pop".to_owned(),
        8 => "git checkout other".to_owned(),
        9 => "git merge other".to_owned(),
        _ => "git commit -am agent".to_owned(),
    }
}

/// The content and mode of every file but git's own.
fn fingerprint(project: &Project) -> String {
    sh(project, "find . -name .git -prune -o -type f -exec cksum {} + | sort")
}

#[test]
fn no_revert_leaves_a_line_of_the_users_without_a_copy_and_each_can_be_undone() {
    // The later seeds once found a loss.
    for seed in seeds(5).chain([34, 52]) {
        let mut random = Rng::with_seed(seed);
        let lines: Vec<_> = (0..4).map(|step| draw_line(&mut random, step)).collect();
        let project = after_commands(SETUP, &Vec::from_iter(lines.iter().map(String::as_str)));
        for round in 0..3 {
            let files = names(&project);
            let mut pick = || random.choice(Vec::from_iter(files.split(' ').chain(NAMES))).unwrap();
            let edited = pick();
            sh(
                &project,
                &format!(
                    "if grep -qsI . {edited} && [ ! -s {edited}.gz ]; then echo user-later-{round} >>{edited}; fi"
                ),
            );
            let (before, state) = (user_lines(&project), fingerprint(&project));
            let flags = [vec!["--file", pick()], vec!["--keep", pick()], Vec::new()];
            let flags = &flags[if round == 2 { 2 } else { random.usize(..2) }];
            let revert = project.offline(&[&["revert", "--yes"], &flags[..]].concat());
            let context = format!("seed {seed}: {lines:?}, then {flags:?}: {revert:?}");
            assert_eq!(Vec::from_iter(before.difference(&user_lines(&project))), [""; 0], "{context}");
            if fingerprint(&project) != state {
                assert_has(&revert.stderr, &["revert --undo"]);
                project.offline(&["revert", "--yes", "--undo"]).exits(0);
                assert_eq!(fingerprint(&project), state, "{context}");
                project.offline(&["revert", "--yes", "--undo"]).exits(0);
            }
        }
    }
}
