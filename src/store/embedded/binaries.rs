//! Finding the Postgres programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail};

use super::{Settings, download};

const OLDEST_MAJOR: u32 = 15;
const ADVICE: &str = "install it (`apt install postgresql`, `dnf install postgresql-server` or \
    `brew install postgresql@17`), name its bin folder in TRAJLINK_POSTGRES_BIN, or set DATABASE_URL";

/// The folder of `postgres` and `initdb`. Existing data needs the `major` version that made it.
pub async fn locate(settings: &Settings, major: Option<u32>) -> anyhow::Result<PathBuf> {
    let suits = |folder: &PathBuf| {
        major_version(folder)
            .is_some_and(|found| major.map_or(found >= OLDEST_MAJOR, |major| found == major))
    };
    let wanted = major.map_or(format!("{OLDEST_MAJOR} or later"), |major| major.to_string());
    if let Some(folder) = settings.bin_dir.clone() {
        let missing = format!("{} does not hold PostgreSQL {wanted}", folder.display());
        return Some(std::path::absolute(folder)?).filter(suits).context(missing);
    }
    let download_dir = settings.data_dir.join("postgres-programs");
    let downloaded = download_dir.join("bin");
    if let Some(folder) = usual_folders().chain([downloaded.clone()]).find(suits) {
        return Ok(folder);
    }
    if !settings.may_download || major.is_some_and(|major| major != download::MAJOR) {
        bail!("PostgreSQL {wanted} was not found; {ADVICE}");
    }
    download::ensure_in(&download_dir)
        .await
        .with_context(|| format!("PostgreSQL could not be set up; {ADVICE}"))?;
    Ok(downloaded)
}

/// `PATH`, then `pg_config`, then the folders of Debian, Red Hat and Homebrew, newest first.
fn usual_folders() -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let configured = std::iter::once_with(|| output_of(Command::new("pg_config").arg("--bindir")));
    let packaged = (OLDEST_MAJOR..=OLDEST_MAJOR + 10).rev().flat_map(|major| {
        [
            format!("/usr/lib/postgresql/{major}/bin"),
            format!("/usr/pgsql-{major}/bin"),
            format!("/opt/homebrew/opt/postgresql@{major}/bin"),
            format!("/usr/local/opt/postgresql@{major}/bin"),
        ]
    });
    path.into_iter().chain(configured.flatten().chain(packaged).map(PathBuf::from))
}

/// From a line such as "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)".
fn major_version(folder: &Path) -> Option<u32> {
    if !folder.join("initdb").exists() {
        return None;
    }
    let line = output_of(Command::new(folder.join("postgres")).arg("--version"))?;
    line.split(' ').nth(2)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn output_of(command: &mut Command) -> Option<String> {
    Some(String::from_utf8(command.output().ok()?.stdout).ok()?.trim().to_owned())
}
