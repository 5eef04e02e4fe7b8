//! `revert` and `rewind`: show what would change, ask, and do it.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use harness_agent::{Config, Host};
use harness_protocol::{ChangeKind, Item, ItemBody, Notice, TaskEnd, UndoFile, UndoOutcome, UndoTarget};
use harness_workspace::{diff, path_text};

use super::exit::ExitReason;
use super::session::{TerminalSession, nothing_here};
use super::style::{Colour, Style, visible};
use super::{approval, screen};
use crate::cli::{RevertOptions, RewindOptions, Which};

const MAX_CONFLICTS_SHOWN: usize = 5;

pub async fn revert(options: RevertOptions) -> anyhow::Result<ExitReason> {
    let mut terminal = TerminalSession::open(&options.setup, Which::default()).await?;
    let absolute_path = options.file.as_deref().map(|file| absolute(&terminal.host.config(), file)).transpose()?;
    let id = match options.resume {
        None if options.undo => last_reverted(&terminal.host).await?,
        None => last_to_change_files(&terminal.host).await?,
        chosen => chosen,
    };
    let Some(id) = id else {
        let finding = "No saved task has changed a file here, so there is nothing to revert.";
        Style::for_stderr().print_notice(&Notice::info(nothing_here(&terminal.host, finding)));
        return Ok(ExitReason::Done);
    };
    terminal.session = terminal.host.open(Some(id)).await?;
    let snapshot = terminal.session.snapshot();
    let find =
        |wanted: &dyn Fn(&Item) -> bool| snapshot.items.iter().rfind(|item| wanted(item)).map(|item| item.id.clone());
    let target = if options.undo {
        let item = find(&|item| matches!(item.body, ItemBody::Undo(_)))
            .ok_or_else(|| anyhow::anyhow!("This conversation has no revert or rewind to undo."))?;
        UndoTarget::Item { item, absolute_path, hunk: None }
    } else if let Some(hunk) = options.hunk {
        anyhow::ensure!(
            !terminal.session.review().is_last_task_set_aside(absolute_path.as_deref()),
            "A rewind set aside the last task that changed that file. Revert the whole file, or undo the rewind first."
        );
        let has_file =
            |end: &TaskEnd| end.changes.iter().any(|file| Some(&file.absolute_path) == absolute_path.as_ref());
        let item = find(&|item| matches!(&item.body, ItemBody::TaskEnd(end) if has_file(end)))
            .ok_or_else(|| anyhow::anyhow!("No task of this conversation has changed that file."))?;
        UndoTarget::Item { item, absolute_path, hunk: Some(hunk.get() - 1) }
    } else {
        UndoTarget::LastTask { absolute_path }
    };
    carry_out(&terminal, &target, &options.keep, &options.include, options.yes).await
}

async fn last_reverted(host: &Host) -> anyhow::Result<Option<String>> {
    let rows = host.chats().list(None).await?;
    Ok(rows.into_iter().max_by_key(|row| (row.reverted_ms, row.updated_ms)).map(|row| row.id))
}

async fn last_to_change_files(host: &Host) -> anyhow::Result<Option<String>> {
    let mut opened = None;
    loop {
        let rows = host.chats().list(None).await?.into_iter().filter(|row| row.changed_files_ms.is_some());
        let last = rows.max_by_key(|row| row.changed_files_ms).map(|row| row.id);
        if last.is_none() || last == opened {
            return Ok(last);
        }
        // Only opening a conversation that crashed tells whether its last step changed anything.
        opened = Some(host.open(last).await?.id().to_owned());
    }
}

pub async fn rewind(options: RewindOptions) -> anyhow::Result<ExitReason> {
    let terminal = TerminalSession::open(&options.setup, Which::or_latest(options.resume)).await?;
    let items = terminal.session.snapshot().items;
    let Some(typed) = options.step else {
        let steps: String = items.iter().filter_map(step_line).collect();
        screen::stdout().write_all(steps.as_bytes())?;
        let command = terminal.follow_up.command("rewind STEP", terminal.session.id());
        Style::for_stderr().print_notice(&Notice::info(format!("{command} goes back to just before that step.")));
        return Ok(ExitReason::Done);
    };
    // A reply's first call is `15.0`, and people read that as the number 15.
    let is_meant = |item: &&Item| item.id.trim_end_matches(".0") == typed.trim_end_matches(".0");
    let item = items.iter().find(is_meant).map_or_else(|| typed.clone(), |item| item.id.clone());
    if options.fork {
        writeln!(screen::stdout(), "{}", terminal.host.chats().fork(terminal.session.id(), Some(&item)).await?)?;
        return Ok(ExitReason::Done);
    }
    carry_out(
        &terminal,
        &UndoTarget::Rewind { item, files: !options.conversation_only, conversation: !options.files_only },
        &options.keep,
        &options.include,
        options.yes,
    )
    .await
}

fn absolute(config: &Config, path: &Path) -> anyhow::Result<String> {
    Ok(path_text(config.check()?.resolve_entry(&path_text(path))?.absolute()))
}

fn step_line(item: &Item) -> Option<String> {
    let text = match &item.body {
        ItemBody::User { text, .. } => format!("> {}", text.lines().next().unwrap_or_default()),
        ItemBody::Tool(card) => {
            let changed =
                if card.changes.is_empty() { String::new() } else { format!(" ({} changed)", card.changes.len()) };
            format!("    {} {}{changed}", card.title, card.subject.lines().next().unwrap_or_default())
        }
        ItemBody::Undo(report) => report.title.clone(),
        _ => return None,
    };
    Some(format!("{:>7}  {}\n", item.id, visible(&text)))
}

async fn carry_out(
    TerminalSession { host, session, follow_up, .. }: &TerminalSession,
    target: &UndoTarget,
    keep: &[PathBuf],
    include: &[PathBuf],
    confirmed: bool,
) -> anyhow::Result<ExitReason> {
    let (mut preview, style) = (session.review().preview_undo(target).await?, Style::for_stdout());
    let left_out = preview.files.iter().filter(|file| file.outcome == UndoOutcome::LeftOut);
    let absolute_paths = rows_under(&host.config(), "--include", include, left_out)?;
    let including = UndoTarget::Including { target: Box::new(target.clone()), absolute_paths };
    if !include.is_empty() {
        preview = session.review().preview_undo(&including).await?;
    }
    let skip = rows_under(&host.config(), "--keep", keep, preview.files.iter())?;
    let skipped: HashSet<_> = skip.iter().cloned().collect();
    preview.files.retain(|file| !skipped.contains(&file.absolute_path));
    let rows: String = preview.files.iter().map(|file| file_line(file, style)).collect();
    write!(screen::stdout(), "{}\n{rows}", style.paint(Colour::Bold, &preview.title))?;
    if preview.files.is_empty() {
        writeln!(screen::stdout(), "  No file changes.")?;
    }
    if preview.rewinds && matches!(target, UndoTarget::Rewind { .. }) {
        writeln!(screen::stdout(), "  The messages from there on are set aside.")?;
    }
    if let UndoTarget::Item { absolute_path: Some(path), hunk: Some(hunk), item } = target {
        let mut diff = session.review().diff_hunks(item.clone(), path.clone()).await?;
        let count = diff.hunks.len();
        diff.hunks = diff.hunks.into_iter().skip(*hunk).take(1).collect();
        write!(screen::stdout(), "Hunk {} of {count}, as the task made it:\n{}", hunk + 1, style.diff(&diff))?;
    } else {
        let conflicts = preview.files.iter().filter(|file| file.outcome == UndoOutcome::Conflict);
        for file in conflicts.take(MAX_CONFLICTS_SHOWN) {
            // A file whose versions cannot be read is no reason to leave the others unreverted.
            let Ok(sides) = session.review().undo_sides(&including, file.absolute_path.clone()).await else {
                continue;
            };
            if let (Some(base), Some(reverted)) = (sides.base, sides.reverted) {
                let heading = style.paint(Colour::Bold, &format!("What cannot be applied to {}:", file.path));
                let diff = diff::between(Some(base.as_bytes()), Some(reverted.as_bytes()));
                write!(screen::stdout(), "{heading}\n{}", style.diff(&diff))?;
            }
        }
    }
    let changes_files = preview.files.iter().any(|file| file.change.is_some());
    if (changes_files || preview.rewinds) && !confirmed && !approval::confirm("Go ahead?") {
        Style::for_stderr().print_notice(&Notice::info("Nothing was changed. With --yes it goes ahead unasked."));
        return Ok(ExitReason::Done);
    }
    let mut report = session.review().undo(&including, &preview.fingerprint, skip).await?;
    report.left.retain(|file| !skipped.contains(&file.absolute_path));
    let shown: HashSet<_> = preview.files.iter().map(|file| (&file.absolute_path, &file.reason)).collect();
    let unforeseen = report.left.iter().filter(|file| !shown.contains(&(&file.absolute_path, &file.reason)));
    screen::stdout().write_all(unforeseen.map(|file| file_line(file, style)).collect::<String>().as_bytes())?;
    let undo = follow_up.command("revert --undo", session.id());
    let ending = match (changes_files || report.rewound, report.left.len()) {
        (false, 0) => {
            format!("There was nothing left to revert. {} lists every step.", follow_up.command("rewind", session.id()))
        }
        (false, _) => "Nothing was changed.".to_owned(),
        (true, 0) => format!("Done. {undo} takes this back."),
        (true, 1) => format!("Done, except for {}. {undo} takes this back.", report.left[0].path),
        (true, left) => format!("Done, except for the {left} paths that are marked above. {undo} takes this back."),
    };
    Style::for_stderr().print_notice(&Notice::info(ending));
    let has = |outcome| report.left.iter().any(|file| file.outcome == outcome);
    if has(UndoOutcome::Conflict) {
        // The step that a rewind went back to is no longer in the conversation.
        let retry = if report.rewound { "" } else { ", or take your own change out and run this again" };
        let advice = format!("A path with a conflict stays as it is. Edit it by hand{retry}.");
        Style::for_stderr().print_notice(&Notice::info(advice));
    }
    if has(UndoOutcome::LeftOut) {
        let advice = "To take back a path that is left out, add --include PATH; `--include .` takes them all.";
        Style::for_stderr().print_notice(&Notice::info(advice));
    }
    Ok(if has(UndoOutcome::Failed) {
        ExitReason::Failed
    } else if has(UndoOutcome::Conflict) || has(UndoOutcome::HeldBack) {
        ExitReason::StoppedShort
    } else {
        ExitReason::Done
    })
}

/// The absolute paths of the rows that a flag names. A mistyped name would otherwise revert what was meant to stay.
fn rows_under<'a>(
    config: &Config,
    flag: &str,
    named: &[PathBuf],
    rows: impl Iterator<Item = &'a UndoFile> + Clone,
) -> anyhow::Result<Vec<String>> {
    let mut paths = Vec::new();
    for path in named {
        let (place, count) = (absolute(config, path)?, paths.len());
        paths
            .extend(rows.clone().map(|row| &row.absolute_path).filter(|it| Path::new(it).starts_with(&place)).cloned());
        anyhow::ensure!(
            paths.len() > count,
            "{flag} {} names nothing that it applies to, so nothing was changed.",
            path.display()
        );
    }
    Ok(paths)
}

fn file_line(file: &UndoFile, style: Style) -> String {
    let (colour, verb) = match (file.outcome, file.change) {
        (UndoOutcome::Restore, Some(ChangeKind::Delete)) => (Colour::Green, "delete"),
        (UndoOutcome::Restore, _) => (Colour::Green, "restore"),
        (UndoOutcome::Merge, _) => (Colour::Green, "merge"),
        (UndoOutcome::Conflict, _) => (Colour::Yellow, "conflict"),
        (UndoOutcome::HeldBack, _) => (Colour::Yellow, "held back"),
        (UndoOutcome::NotCaptured, _) => (Colour::Yellow, "not captured"),
        (UndoOutcome::LeftOut, _) => (Colour::Yellow, "left out"),
        (UndoOutcome::Failed, _) => (Colour::Red, "error"),
    };
    let reason = file.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let doubt = if file.uncertain { " (uncertain: someone else may have made this change)" } else { "" };
    format!("  {} {}{doubt}\n", style.paint(colour, &format!("{verb:<12}")), visible(&format!("{}{reason}", file.path)))
}
