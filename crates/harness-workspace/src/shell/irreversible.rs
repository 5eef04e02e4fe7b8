//! Known effects that restoring files cannot undo.

use super::{options::listed, wrappers::Invocation};

const HISTORY: &str = "it changes git's history or index";
const INSTALL: &str = "it changes software outside the workspace";
const NETWORK: &str = "it sends data over the network";
const REMOTE: &str = "it changes remote resources";

/// Programs, the subcommands that have the effect (none means all), and the effect.
const EFFECTS: &[(&str, &str, &str)] = &[
    ("git", "push send-email", "it pushes to a remote repository"),
    (
        "git",
        "add am checkout cherry-pick commit filter-branch filter-repo gc merge mv prune pull rebase reset revert rm switch update-index update-ref",
        HISTORY,
    ),
    (
        "npm pnpm yarn bun cargo poetry uv deno gem twine vsce ovsx mvn gradle gradlew",
        "publish unpublish deprecate yank upload push deploy",
        "it publishes a package",
    ),
    ("cargo go gem pipx", "install uninstall", INSTALL),
    (
        "apt apt-get dnf yum apk zypper brew snap port winget choco scoop rustup conda",
        "install uninstall reinstall remove purge autoremove upgrade update add del default",
        INSTALL,
    ),
    ("npm pnpm yarn", "link global", INSTALL),
    ("install-module install-package uninstall-module dpkg pacman", "", INSTALL),
    (
        "docker podman docker-compose",
        "run exec rm rmi stop kill start restart build pull push create up down prune",
        "it changes containers, images or volumes",
    ),
    (
        "kubectl helm terraform tofu pulumi",
        "apply create delete destroy edit import install patch replace rollback rollout scale uninstall up upgrade",
        REMOTE,
    ),
    ("gh glab", "create merge close reopen delete edit comment review upload fork set rerun cancel", REMOTE),
    (
        "aws gcloud az vercel netlify fly flyctl firebase wrangler heroku",
        "deploy create delete update publish cp mv rm sync",
        REMOTE,
    ),
    ("ssh scp sftp ftp nc sendmail mail send-mailmessage", "", NETWORK),
    ("psql mysql mongosh redis-cli dropdb createdb", "", "it may change a database"),
    ("kill pkill killall taskkill stop-process", "", "it ends processes"),
    ("systemctl launchctl service", "start stop restart enable disable load unload", "it changes system services"),
    ("shutdown reboot halt poweroff stop-computer restart-computer", "", "it shuts the machine down"),
    ("sudo doas su pkexec", "", "it runs as another user"),
];

pub fn of(call: &Invocation) -> Option<&'static str> {
    let subcommand = call.subcommand();
    let has_verb = |verbs: &str| {
        // Outside git, the verb often follows a noun, as in `gh pr merge`.
        let has_nouns = call.is("docker podman gh glab aws gcloud az service");
        subcommand.as_ref().is_some_and(|it| {
            listed(verbs, &it.program) || has_nouns && it.operands().take(2).any(|it| listed(verbs, it))
        })
    };
    let by_table =
        EFFECTS.iter().find(|(programs, verbs, _)| call.is(programs) && (verbs.is_empty() || has_verb(verbs)));
    if let Some((.., effect)) = by_table {
        return Some(effect);
    }
    let has_word = |words: &str| call.arguments.iter().any(|it| listed(words, it.split('=').next().unwrap_or(it)));
    let has_method =
        || call.values("-X --request --method -Method -method").any(|it| !listed("GET HEAD", &it.to_ascii_uppercase()));
    match call.program.as_str() {
        "git" => subcommand.filter(changes_git).map(|_| HISTORY),
        "npm" | "pnpm" | "bun" => {
            (has_word("-g --global") && has_verb("install i add uninstall remove rm update")).then_some(INSTALL)
        }
        "uv" => (has_word("tool --system") && has_word("install uninstall")).then_some(INSTALL),
        _ if call.is("pip") => {
            has_verb("install uninstall").then_some("it changes Python packages, which may lie outside the workspace")
        }
        "curl" => (has_method()
            || call.arguments.iter().any(|it| it.starts_with("--data"))
            || has_word("-d -F -T --form --json --upload-file"))
        .then_some(NETWORK),
        "wget" | "invoke-webrequest" | "invoke-restmethod" => {
            (has_method() || has_word("--post-data --post-file -Body -InFile")).then_some(NETWORK)
        }
        "gh" => (has_verb("api") && (has_method() || has_word("-f -F --field --raw-field --input"))).then_some(REMOTE),
        "rsync" => call.operands().last()?.contains(':').then_some(NETWORK),
        _ => None,
    }
}

fn changes_git(subcommand: &Invocation) -> bool {
    let first = subcommand.operands().next();
    match subcommand.program.as_str() {
        "branch" | "tag" => {
            first.is_some() && !subcommand.has("l", "list contains merged no-merged points-at sort format")
        }
        "stash" => !first.is_some_and(|it| listed("list show", it)),
        "restore" => subcommand.has("S", "staged"),
        "apply" => subcommand.has("", "index cached"),
        "reflog" | "remote" | "worktree" | "notes" => {
            first.is_some_and(|it| listed("add remove rm rename set-url prune expire delete", it))
        }
        _ => false,
    }
}
