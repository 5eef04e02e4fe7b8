//! Prints the median cost of an edit, a command, a listing, a search (beside `rg`), snapshots and a revert.
//!
//! Run it with `cargo run --release -p harness-workspace --example measure [FILES]`.

use std::{error::Error, fs, sync::Arc, time::Instant};

use harness_protocol::LineEndings;
use harness_workspace::{
    ListQuery, SearchQuery, Workspace,
    checkpoint::{BlobStore, Tracker},
    diff, is_secret,
    process::Launch,
};
use tokio_util::sync::CancellationToken;

const FILES: usize = 20_000;
const LIMIT: u64 = 16 << 20;
const BUDGET: usize = 30_000;

type Outcome = Result<(), Box<dyn Error>>;

async fn measure(name: &str, runs: usize, mut step: impl AsyncFnMut(usize) -> Outcome) -> Outcome {
    let mut times = Vec::new();
    for run in 0..runs {
        let started = Instant::now();
        step(run).await?;
        times.push(started.elapsed());
    }
    times.sort();
    println!("{name:<40}{:>10.2?}", times[runs / 2]);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    let (root, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let files = std::env::args().nth(1).map_or(Ok(FILES), |files| files.parse())?;
    for number in 0..files {
        let folder = root.path().join(format!("p{}/m{}", number / 1000, number / 50));
        let body: String = (0..100).map(|line| format!("let value_{number}_{line} = compute({line});\n")).collect();
        fs::create_dir_all(&folder)?;
        #[expect(clippy::disallowed_methods, reason = "this makes the sample project")]
        fs::write(folder.join(format!("f{number}.rs")), format!("// version 0\n{body}"))?;
    }
    let workspace = Workspace::open(&[root.path().into()], false)?;
    let (store, cancel) = (BlobStore::new(state.path()), CancellationToken::new());
    let run = async |launch: Launch| -> Outcome {
        launch.spawn()?.run(None, &cancel, &mut |_| {}).await;
        Ok(())
    };
    // Writing the sample back to disk would otherwise slow whatever comes first.
    run(Launch::shell("sync", root.path())).await?;

    let tracker = || {
        Tracker::new(
            workspace.clone(),
            Arc::new(BlobStore::new(state.path())),
            state.path().join("tracker"),
            Vec::new(),
        )
    };
    let running = tracker();
    measure("first snapshot", 1, async |_| Ok(running.snapshot(&cancel).map(drop)?)).await?;
    measure("snapshot after a restart", 5, async |_| Ok(tracker().snapshot(&cancel).map(drop)?)).await?;
    let step = async |command: &str| -> Result<_, Box<dyn Error>> {
        let before = running.snapshot(&cancel)?;
        run(Launch::shell(command, root.path())).await?;
        Ok(running.snapshot(&cancel)?.changes_since(&before))
    };
    measure("command between two snapshots", 21, async |_| step("echo more >>p0/m0/f1.rs").await.map(drop)).await?;
    let mut changes = step("sed -i s/version/edition/ p[1-5]/*/*").await?;
    measure("revert of 5,000 files", 3, async |_| {
        let plan = workspace.plan_revert(&[std::mem::take(&mut changes)], &store);
        plan.checkpoint(&store)?;
        let (done, failures) = plan.apply();
        changes = done;
        failures.into_iter().try_for_each(|(_, error)| Err(error.into()))
    })
    .await?;

    measure("edit, with diff and checkpoint", 300, async |run| {
        let path = workspace.resolve("p0/m0/f0.rs")?;
        let file = workspace.read_text(&path, LIMIT)?;
        let edit = file.replace(&format!("version {run}"), &format!("version {}", run + 1), None, LineEndings::Auto)?;
        let change = workspace.plan(&path, Some(file.bytes().into()), Some(edit.bytes))?;
        diff::between(change.before(), change.after());
        change.checkpoint(&store)?;
        Ok(change.apply()?)
    })
    .await?;
    measure("echo", 300, async |_| run(Launch::shell("echo hi", root.path())).await).await?;
    measure("200 MB of output", 3, async |_| run(Launch::shell("yes | head -c 200000000", root.path())).await).await?;
    let listing = ListQuery { path: None, glob: None, budget_bytes: BUDGET };
    measure("list", 21, async |_| Ok(workspace.list(&listing, &cancel).map(drop)?)).await?;
    for pattern in ["value_19999_7 ", r"value_\d+_99 "] {
        let query = SearchQuery {
            query: pattern.into(),
            path: None,
            glob: None,
            is_regex: true,
            multiline: false,
            context_lines: 0,
            max_file_bytes: LIMIT,
            budget_bytes: BUDGET,
            withhold: Arc::new(is_secret),
        };
        measure(&format!("search {pattern}"), 21, async |_| Ok(workspace.search(&query, &cancel).map(drop)?)).await?;
        let rg = Launch::shell(format!("rg -n '{pattern}' . >'{}/found'", state.path().display()), root.path());
        measure(&format!("rg {pattern}"), 21, async |_| run(rg.clone()).await).await?;
    }
    Ok(())
}
