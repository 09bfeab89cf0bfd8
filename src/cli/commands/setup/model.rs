//! `sessions setup meaning`.

use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{Meter, note};
use crate::error::Result;
use crate::render::human;

pub fn fetch(app: &App, consent: Consent) -> Result<()> {
    let archive = app.writable_archive()?;
    let plan = archive.plan_model()?;
    let Some(download) = &plan.download else {
        let name = &plan.name;
        note(format!("The model {name} is set up; nothing to fetch."));
        return Ok(());
    };
    let lines = [
        format!("Model   {}", plan.name),
        format!("Size    {}", human::bytes(download.bytes())),
        format!("Source  {}", download.source()),
        format!("Folder  {}", human::path(&plan.folder, &app.environment)),
    ];
    app.console.line(lines.join("\n"))?;
    if !consent.is_given(app, "Fetch it?", Unattended::GoAhead)? {
        return Ok(());
    }
    archive.fetch_model(download, &Meter::of_bytes("Fetching").report())?;
    note("Done. `sessions search` uses it from now on, and it runs on this machine alone.");
    note("Next: `sessions import` embeds all your dialogue, so that a search reaches more.");
    Ok(())
}

pub fn remove(app: &App, consent: Consent) -> Result<()> {
    let archive = app.writable_archive()?;
    let removal = archive.plan_model_removal()?;
    for folder in &removal.folders {
        let folder = human::path(folder, &app.environment);
        app.console.line(format!("Remove {folder}"))?;
    }
    if removal.has_vectors {
        app.console.line("Remove the stored vectors")?;
    }
    if removal.folders.is_empty() && !removal.has_vectors {
        note("No model was fetched; nothing to remove.");
    } else if consent.is_given(app, "Go on?", Unattended::GoAhead)? {
        archive.remove_model(&removal)?;
        note("Done.");
    }
    if removal.is_configured {
        note("To search by words alone, also take [meaning] model out of config.toml.");
    }
    Ok(())
}
