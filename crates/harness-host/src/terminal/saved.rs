//! `sessions`, `export` and `import`: the saved conversations.

use std::io::Write;

use harness_protocol::{ConversationSummary, ExportFormat, Notice};
use harness_workspace::text::counted;

use super::exit::ExitReason;
use super::screen;
use super::session::{NO_CONVERSATION, TerminalSession, nothing_here};
use super::style::{Colour, Style, visible};
use crate::cli::{ExportOptions, ImportOptions, SessionsOptions, Which};

const MAX_LOST_PROJECTS: usize = 3;

pub async fn sessions(options: SessionsOptions) -> anyhow::Result<ExitReason> {
    let TerminalSession { host, .. } = TerminalSession::open(&options.setup, Which::default()).await?;
    if let Some(id) = options.delete {
        host.chats().delete(&id).await?;
    } else if let Some([id, title]) = options.rename.as_deref() {
        host.chats().rename(id, title).await?;
    } else if options.location {
        writeln!(screen::stdout(), "{}", host.chats().folder()?.display())?;
    } else {
        let rows = host.chats().list(options.search.clone()).await?;
        let line = |row| if options.json { format!("{}\n", serde_json::json!(row)) } else { describe(row) };
        screen::stdout().write_all(rows.iter().map(line).collect::<String>().as_bytes())?;
        if rows.is_empty() {
            let finding =
                if options.search.is_some() { "No saved conversation holds that text." } else { NO_CONVERSATION };
            Style::for_stderr().print_notice(&Notice::info(nothing_here(&host, finding)));
        }
        if rows.is_empty() && options.search.is_none() {
            for (root, folder) in host.chats().lost_projects().into_iter().take(MAX_LOST_PROJECTS) {
                let (root, folder) = (root.display(), folder.display());
                let text =
                    format!("The project that was at {root} has not been found. Its conversations are in {folder}.");
                Style::for_stderr().print_notice(&Notice::info(text));
            }
        }
    }
    Ok(ExitReason::Done)
}

fn describe(row: &ConversationSummary) -> String {
    let (style, time) =
        (Style::for_stdout(), jiff::Timestamp::from_millisecond(row.updated_ms as i64).unwrap_or_default());
    let time = time.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string();
    let facts = [
        row.imported.then(|| "imported".to_owned()),
        (!row.model.is_empty()).then(|| row.model.clone()),
        Some(counted(row.runs as usize, "run", "runs")),
        (row.tokens > 0).then(|| format!("{} tokens", row.tokens)),
    ];
    let facts = style.paint(Colour::Dim, &format!("({})", facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")));
    let excerpt = row.excerpt.as_ref().map(|excerpt| format!("    …{}…\n", visible(excerpt))).unwrap_or_default();
    format!("{}  {time}  {} {facts}\n{excerpt}", row.id, visible(&row.title))
}

pub async fn export(options: ExportOptions) -> anyhow::Result<ExitReason> {
    let TerminalSession { host, session, .. } =
        TerminalSession::open(&options.setup, Which::or_latest(options.resume)).await?;
    let is_markdown =
        options.markdown || options.file.as_ref().is_some_and(|file| file.extension().is_some_and(|it| it == "md"));
    let format = if is_markdown { ExportFormat::Markdown } else { ExportFormat::Json };
    if let Some(file) = options.file.as_ref().filter(|file| file.is_file() && !options.force) {
        anyhow::bail!("{} exists, so nothing was written. Name another file, or pass --force.", file.display());
    }
    let export = host.chats().export(session.id(), format).await?;
    match options.file {
        Some(file) => export.save_as(std::path::absolute(file)?).await?,
        None => export.write_to(&mut screen::stdout())?,
    }
    Ok(ExitReason::Done)
}

pub async fn import(options: ImportOptions) -> anyhow::Result<ExitReason> {
    let TerminalSession { host, .. } = TerminalSession::open(&options.setup, Which::default()).await?;
    anyhow::ensure!(
        host.config().settings().chat_save_enabled,
        "`chat.saveEnabled` is off, so an import would not be kept."
    );
    writeln!(screen::stdout(), "{}", host.chats().import(options.file).await?)?;
    Ok(ExitReason::Done)
}
