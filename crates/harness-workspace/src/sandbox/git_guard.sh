#!/bin/sh
# Stands in for git. git_guard.rs says why, and fills in the words between @ signs.
git=@GIT@

is_guarded() { case $top in @TOPS@) ;; *) false ;; esac; }
is_writable() { case $1/ in @WRITABLE@) ;; *) false ;; esac; }
# Runs a git command on the part of the working tree that is read-only.
outside() { case $top in @OUTSIDE@ esac; }

is_dirty() { [ -n "$(outside status --porcelain "-u${1:-no}")" ]; }
differs() { ! outside diff --quiet --no-ext-diff "$@"; }
has() { for word; do case " $words " in *" $word "*) return 0 ;; esac; done; false; }

# Whether the paths among the words, or the current folder, may lead outside.
names_outside() {
    is_writable "$(pwd -P)" || return 0
    for word; do
        case $word in
            .. | ../* | */.. | */../* | :/* | :\(*top* | --pathspec-from-file*) return 0 ;;
            /*) is_writable "$word" || return 0 ;;
        esac
    done
    false
}

# Whether a commit among the words has other files outside than HEAD has.
leads_elsewhere() {
    for word; do
        [ "$word" = - ] && word='@{-1}'
        case $word in -*) continue ;; esac
        commits=$("$git" rev-parse -q --verify "$word^{commit}" ||
            "$git" for-each-ref --format='%(objectname)' "refs/remotes/*/$word")
        for commit in $commits; do differs HEAD "$commit" && return; done
    done
    false
}

# In doubt the answer is yes.
writes_outside() {
    while case $1 in
        -C) cd "${2:-.}" && shift || return ;;
        --git-dir) export GIT_DIR="$2" && shift ;;
        --git-dir=*) export GIT_DIR="${1#*=}" ;;
        --work-tree) export GIT_WORK_TREE="$2" && shift ;;
        --work-tree=*) export GIT_WORK_TREE="${1#*=}" ;;
        -c | --config-env | --namespace) shift ;;
        -*) ;;
        *) false ;;
    esac do shift; done
    case $1 in '' | add | commit | config | diff | log | ls-files | rev-parse | show | status) return 1 ;; esac
    top=$("$git" rev-parse --show-toplevel) && is_guarded || return
    verb=$1 && shift && words=$*
    has -h --help --quit && return 1
    case $verb in
        checkout | switch)
            [ "$verb" = checkout ] && has -- && [ "${words%--}" = "$words" ] && { names_outside "$@"; return; }
            leads_elsewhere "$@" || { has -f --force --discard-changes -m --merge && is_dirty; } ||
                { [ "$verb" = switch ] && has --orphan; } ||
                { ! has -b -B -c -C --create && names_outside "$@" && is_dirty; } ;;
        reset) has --hard --merge --keep && { is_dirty || leads_elsewhere "$@"; } ;;
        merge) ! has --continue && { is_dirty || leads_elsewhere "$@" '@{upstream}'; } ;;
        stash)
            case $1 in
                list | show | drop | clear | create | store) false ;;
                pop | apply)
                    stash='stash@{0}'
                    shift
                    for word; do case $word in -*) ;; *[!0-9]*) stash=$word ;; *) stash="stash@{$word}" ;; esac; done
                    "$git" rev-parse -q --verify "$stash" || return
                    differs "$stash^" "$stash" || [ -n "$(outside log -1 --format=%h "$stash^3")" ] ;;
                branch) ;;
                *) if has -a --all; then true; elif has -u --include-untracked; then is_dirty normal; else is_dirty; fi ;;
            esac ;;
        restore) { ! has --staged -S || has --worktree -W; } && names_outside "$@" ;;
        rm | mv | clean | apply) ! has --cached --dry-run --check && names_outside "$@" ;;
        read-tree) has -u ;;
        bisect | sparse-checkout) ! has log list ;;
        pull | rebase | cherry-pick | revert | am | checkout-index | filter-branch) ;;
        *)
            # An alias. One that is a shell line finds the real git, so each of its words is taken for a verb.
            alias=$("$git" config --get "alias.$verb") && [ $((depth += 1)) -lt 20 ] || return
            case $alias in
                !*) for part in ${alias#!}; do (writes_outside "${part%;}" $alias "$@") && return; done; false ;;
                *) writes_outside $alias "$@" ;;
            esac ;;
    esac
}

if (set -f; depth=0; writes_outside "$@") </dev/null >/dev/null 2>&1; then
    printf '%s\n' @REFUSAL@ >&2
    exit 128
fi
exec "$git" "$@"
