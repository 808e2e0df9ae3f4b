//! The real binary, serving on loopback with its default settings.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::client::{Client, PASSWORD, REVIEWER};
use crate::report;

pub struct Server {
    process: Child,
    pub client: Client,
    pub folder: TempDir,
}

/// With no address, the database is a file in the folder.
fn command(folder: &Path, database: Option<&str>, words: &[&str]) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("countersign"));
    command.env_clear().current_dir(folder).args(words);
    command.envs(database.map(|url| ("COUNTERSIGN_DATABASE_URL", url)));
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    Ok(command)
}

fn output(mut command: Command, input: &str) -> Result<String> {
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let stdin = child.stdin.take();
    stdin.context("no pipe")?.write_all(input.as_bytes())?;
    let ended = child.wait_with_output()?;
    ensure!(
        ended.status.success(),
        "{}",
        String::from_utf8_lossy(&ended.stderr)
    );
    Ok(String::from_utf8(ended.stdout)?.trim().to_owned())
}

impl Server {
    pub fn start(database: Option<&str>) -> Result<Self> {
        // The system's temporary folder may be in memory, where a flush costs nothing.
        let beside = std::env::current_exe()?;
        let folder = TempDir::new_in(beside.parent().context("the program is in no folder")?)?;
        let command = |words: &[&str]| command(folder.path(), database, words);
        let add_person = [
            "user",
            "add",
            REVIEWER,
            "--role",
            "admin",
            "--password-stdin",
        ];
        output(command(&add_person)?, PASSWORD)?;
        let token = output(command(&["token", "add", "caller"])?, "")?;
        let mut process = command(&["serve", "--listen", "127.0.0.1:0"])?
            .stderr(File::create(folder.path().join("log"))?)
            .spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().context("no pipe")?).read_line(&mut line)?;
        let url = line
            .split_whitespace()
            .last()
            .context("the server did not start")?;
        Ok(Self {
            client: Client::new(url, &token)?,
            process,
            folder,
        })
    }

    pub fn resident_megabytes(&self) -> Result<f64> {
        self.megabytes("VmRSS")
    }

    /// The most that it has held since it started.
    pub fn peak_megabytes(&self) -> Result<f64> {
        self.megabytes("VmHWM")
    }

    fn megabytes(&self, name: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let size = report::field(&status, name).context("the server has ended")?;
        Ok(size.trim_end_matches(" kB").parse::<f64>()? * 1024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
