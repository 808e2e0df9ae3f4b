//! A Postgres server of a test's own, which it may stop, lock or fill.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::shared_data::skip;
use crate::support::app::Process;

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Runs a shell script whose mounts are its own. `None` after saying that the test was skipped.
pub fn with_own_mounts(script: &str) -> Option<Command> {
    let own_mounts = if is_root() { "-m" } else { "-rm" };
    let allowed = Command::new("unshare").args([own_mounts, "true"]).status();
    if !allowed.is_ok_and(|it| it.success()) {
        skip("unshare cannot give a server a small disk of its own");
        return None;
    }
    let mut command = Command::new("unshare");
    command.args([own_mounts, "sh", "-c", script]);
    Some(command)
}

/// A folder as another process sees it, with that process's mounts.
pub fn as_seen_by(process: u32, folder: &Path) -> PathBuf {
    format!("/proc/{process}/root{}", folder.display()).into()
}

pub struct Postgres {
    programs: PathBuf,
    home: TempDir,
    /// The folder that its data is in.
    pub disk: PathBuf,
    /// Keeps a small disk mounted.
    mounter: Option<Process>,
}

impl Postgres {
    pub fn running() -> Option<Self> {
        Some(Self::find()?.install())
    }

    pub fn on_a_small_disk() -> Option<Self> {
        let mut it = Self::find()?;
        // Only the user that a process runs as can reach into its mounts.
        let as_owner = match is_root() {
            true => "setpriv --reuid postgres --regid postgres --clear-groups",
            false => "",
        };
        let script = format!(r#"mount -t tmpfs -o size=128m disk "$0" && exec {as_owner} cat"#);
        let mut command = with_own_mounts(&script)?;
        command.arg(it.home.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mounter = &mut it.mounter.insert(Process(command.spawn().unwrap())).0;
        // It echoes once the disk is there.
        mounter.stdin.as_mut().unwrap().write_all(b"?").unwrap();
        let echo = mounter.stdout.as_mut().unwrap();
        echo.read_exact(&mut [0]).unwrap();
        it.disk = as_seen_by(mounter.id(), it.home.path());
        Some(it.install())
    }

    fn find() -> Option<Self> {
        let versions = std::fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten();
        let programs = versions.flatten().map(|it| it.path().join("bin"));
        let Some(programs) = programs.filter(|it| it.join("initdb").exists()).max() else {
            skip("no Postgres server is under /usr/lib/postgresql");
            return None;
        };
        let home = TempDir::new().unwrap();
        std::fs::set_permissions(&home, PermissionsExt::from_mode(0o777)).unwrap();
        Some(Self {
            programs,
            disk: home.path().to_owned(),
            home,
            mounter: None,
        })
    }

    fn install(self) -> Self {
        let options = [
            "--auth=trust",
            "--username=postgres",
            "--encoding=UTF8",
            "--no-sync",
        ];
        assert!(self.run("initdb", &options));
        self.start();
        self
    }

    /// Postgres refuses to run as root.
    fn run(&self, program: &str, arguments: &[&str]) -> bool {
        let mut command = Command::new(if is_root() { "runuser" } else { "env" });
        command.args(["-u", "postgres", "--"].into_iter().filter(|_| is_root()));
        command.arg(self.programs.join(program)).args(arguments);
        command.env("PGDATA", self.disk.join("data"));
        let output = command.current_dir(&self.home).stdout(Stdio::null());
        output.stderr(Stdio::null()).status().unwrap().success()
    }

    pub fn start(&self) {
        let options = format!("-h '' -p 5432 -k {}", self.home.path().display());
        let started = self.run("pg_ctl", &["start", "--wait", "-l", "log", "-o", &options]);
        assert!(started, "{}", self.log());
    }

    pub fn stop(&self, mode: &str) -> bool {
        self.run("pg_ctl", &["stop", "--wait", "--mode", mode])
    }

    /// Says whether the statement succeeded.
    pub fn ask(&self, statement: &str) -> bool {
        self.run("psql", &["--no-psqlrc", "-c", statement, &self.url()])
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.home.path().join("log")).unwrap()
    }

    pub fn url(&self) -> String {
        let socket = self.home.path().display();
        format!("postgres://postgres@localhost:5432/postgres?host={socket}")
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop("immediate");
    }
}
