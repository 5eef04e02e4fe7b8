//! The git subcommands that can be proved read-only, with the options that keep them so.

use crate::shell::options::Allowed;

/// What a subcommand shows, and what its operands are.
#[derive(Clone, Copy, PartialEq)]
pub enum Shows {
    /// Names and metadata of revisions or paths.
    Names,
    /// A list. Without an option that asks for one, an operand would create something.
    List,
    /// Changes, with content unless only a summary is asked for.
    Changes,
    /// Commits, with content if a patch is asked for.
    History,
    /// The content of its operands.
    Files,
    Matches,
    /// A setting, if it is one of [`PUBLIC_SETTINGS`].
    Setting,
}

pub const PUBLIC_SETTINGS: &str = "user.name user.email core.autocrlf core.eol init.defaultbranch remote.origin.url";
pub const LIST_OPTIONS: &str = "l list contains no-contains merged no-merged points-at";
pub const SUMMARY_OPTIONS: &str = "s no-patch stat shortstat numstat name-only name-status summary quiet";
/// Options that show content, or that test it.
pub const PATCH_OPTIONS: &str = "p u patch U unified word-diff color-words check W function-context S G";

const fn allowed(short: &'static str, long: &'static str) -> Allowed {
    Allowed { short, long }
}

const DIFF: Allowed = allowed(
    "bpsuwWzM?U?S:G:",
    "cached staged stat? shortstat numstat name-only name-status summary patch no-patch unified? color? no-color \
     word-diff? color-words check quiet exit-code diff-filter: ignore-all-space ignore-space-change ignore-blank-lines \
     ignore-space-at-eol find-renames? no-renames no-ext-diff no-textconv merge-base minimal patience histogram \
     function-context no-prefix",
);
const COMMITS: Allowed = allowed(
    "0123456789iEn:",
    "oneline graph all branches? tags? remotes? decorate? no-decorate format? pretty? abbrev-commit abbrev? date: \
     max-count: skip: since: until: after: before: author: committer: grep: regexp-ignore-case merges no-merges \
     first-parent reverse follow topo-order date-order left-right cherry-pick count parents",
);
const REFS: Allowed =
    allowed("l", "list contains no-contains merged no-merged points-at sort: format: color? no-color");

#[rustfmt::skip]
pub const SUBCOMMANDS: &[(&str, Shows, &[Allowed])] = &[
    ("status", Shows::Names, &[allowed("sbzu?", "short branch long porcelain? untracked-files? ignored? show-stash")]),
    ("diff", Shows::Changes, &[DIFF]),
    ("show", Shows::Changes, &[DIFF, COMMITS]),
    ("log", Shows::History, &[DIFF, COMMITS]),
    ("rev-list", Shows::Names, &[COMMITS]),
    ("reflog", Shows::List, &[COMMITS]),
    ("shortlog", Shows::Names, &[allowed("sne", "summary numbered email all no-merges since: until:")]),
    ("blame", Shows::Files, &[allowed("elnpswL:", "date: porcelain line-porcelain show-email")]),
    ("grep", Shows::Matches, &[allowed("cEFGhHiIlLnoPqvwA:B:C:e:",
        "cached color? count files-with-matches fixed-strings heading ignore-case line-number name-only word-regexp")]),
    ("ls-files", Shows::Names, &[allowed("cdimostuz",
        "cached deleted directory eol error-unmatch exclude-standard full-name ignored modified others stage")]),
    ("ls-tree", Shows::Names, &[allowed("dlrtz", "name-only long")]),
    ("rev-parse", Shows::Names, &[allowed("q",
        "abbrev-ref? git-dir is-inside-work-tree quiet short? show-prefix show-toplevel symbolic-full-name verify")]),
    ("describe", Shows::Names, &[allowed("", "abbrev? all always exact-match long match: tags")]),
    ("merge-base", Shows::Names, &[allowed("a", "all fork-point is-ancestor")]),
    ("show-ref", Shows::Names, &[allowed("", "heads tags verify")]),
    ("for-each-ref", Shows::Names, &[allowed("", "count: format: sort:")]),
    ("check-ignore", Shows::Names, &[allowed("qv", "verbose")]),
    ("branch", Shows::List, &[REFS, allowed("arv", "all remotes show-current verbose")]),
    ("tag", Shows::List, &[REFS, allowed("n?", "")]),
    ("remote", Shows::List, &[allowed("v", "verbose")]),
    ("remote get-url", Shows::Names, &[]),
    ("stash list", Shows::List, &[]),
    ("worktree list", Shows::List, &[allowed("", "porcelain")]),
    ("config", Shows::Setting, &[allowed("", "get global local")]),
];
