//! The command line.

mod access;
mod backup;
mod check;
mod checkout;
mod client;
mod completions;
mod compose;
mod diagnostics;
mod draft;
mod eval;
mod evidence;
mod folder;
mod log;
mod model;
mod progress;
mod pull;
mod push;
mod report;
mod run;
mod sarif;
mod serve;
mod sign_on;
mod signals;
mod status;
mod terminal;
mod transfer;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::child::{self, Role};
use crate::reading;
use crate::service::{self, Refusal, Service};
use crate::store::OpenError;
use access::{TokenCommand, UserCommand};
use terminal::printable;

/// Agents draft policy, a person signs it, and only then does it run.
#[derive(Parser)]
#[command(name = "countersign", version)]
#[command(
    after_help = "Exit codes: 0 success or a match, 1 drift or failed checks, 2 bad input, 3 an internal error."
)]
struct Arguments {
    /// sqlite:PATH or postgres://…
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "COUNTERSIGN_DATABASE_URL",
        hide_env_values = true
    )]
    #[arg(default_value = "sqlite:countersign.db")]
    database: String,

    /// When to use colour. With auto, on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,

    /// The folder of private signing keys [default: countersign-keys, beside a SQLite file or else here]
    #[arg(
        long = "keys",
        global = true,
        value_name = "DIR",
        env = "COUNTERSIGN_KEYS"
    )]
    key_folder: Option<std::path::PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Migrate the database and serve the pages and the API
    Serve(serve::Options),
    /// Manage people
    #[command(subcommand)]
    User(UserCommand),
    /// Manage agents' tokens
    #[command(subcommand)]
    Token(TokenCommand),
    /// Write the whole database to a file, even while it is being served
    Backup(backup::BackupOptions),
    /// Fill an empty database from a backup, and verify it
    Restore(backup::RestoreOptions),
    /// Check a draft's file or folder offline
    Check(check::Options),
    /// Say whether a copy is still what was frozen: MATCH, or DRIFT and a diff
    Verify(verify::Options),
    /// Draft a decision from a policy document, or rules from a plan or an interview
    Draft(draft::Options),
    /// Turn DMN XML or a spreadsheet into a decision draft's files
    Import(transfer::ImportOptions),
    /// Write a decision draft as xlsx, CSV or DMN XML
    Export(transfer::ExportOptions),
    /// Analyse a chain of protocols: its order, and which gates a person still sees
    Compose(compose::Options),
    /// Submit a file or folder to a server, as a new draft or its next revision
    Push(push::Options),
    /// Fetch the revision in force from a server
    Pull(pull::Options),
    /// Decide a case, or a batch of them, with the revision in force on a server
    Run(run::Options),
    /// Show where a draft on a server stands, or list them all
    Status(status::Options),
    /// Print a shell's completions
    Completions(completions::Options),
    /// Check a signed bundle
    #[command(subcommand)]
    Bundle(evidence::BundleCommand),
    /// Check the audit log, or sign a checkpoint of it
    #[command(subcommand)]
    Audit(evidence::AuditCommand),
    /// List or rotate the keys that sign bundles and checkpoints
    #[command(subcommand)]
    Key(evidence::KeyCommand),
    #[command(name = child::COMMAND, hide = true)]
    Child { role: Role },
    /// Score a drafter against labelled documents
    Eval(eval::Options),
}

/// How a command ended, if not well.
#[derive(Debug)]
enum Failure {
    /// It has said what it found.
    Checks,
    BadInput(String),
    Internal(String),
}

type Outcome<T = ()> = Result<T, Failure>;

impl From<service::Error> for Failure {
    fn from(error: service::Error) -> Self {
        match error.refusal {
            Refusal::Internal | Refusal::Unavailable => Self::Internal(error.message),
            _ => Self::BadInput(error.message),
        }
    }
}

impl From<OpenError> for Failure {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Migrate(_) => Self::Internal(error.to_string()),
            _ => Self::BadInput(error.to_string()),
        }
    }
}

impl Failure {
    fn internal(cause: impl std::fmt::Display) -> Self {
        Self::Internal(cause.to_string())
    }
}

pub fn main() -> ExitCode {
    let Arguments {
        database,
        color,
        key_folder,
        command,
    } = Arguments::parse();
    terminal::choose(color);
    let log = match &command {
        Command::Serve(options) => log::for_server(options.log_format),
        _ => log::for_command(),
    };
    let keys = key_folder.unwrap_or_else(|| evidence::default_key_folder(&database));

    let outcome = match command {
        Command::Serve(options) => with_service(&database, async |service| {
            serve::run(&service.clone().with_keys(&keys), options).await
        }),
        Command::User(command @ (UserCommand::Add { .. } | UserCommand::Password { .. })) => {
            with_service(&database, async |service| {
                access::user(service, command).await
            })
        }
        Command::User(command) => with_records(&database, &keys, async |service| {
            access::user(service, command).await
        }),
        Command::Token(command @ TokenCommand::Add { .. }) => {
            with_service(&database, async |service| {
                access::token(service, command).await
            })
        }
        Command::Token(command) => with_records(&database, &keys, async |service| {
            access::token(service, command).await
        }),
        Command::Backup(options) => run_async(backup::back_up(&database, &options)),
        Command::Restore(options) => run_async(backup::restore(&database, &keys, &options)),
        Command::Bundle(command) => evidence::bundle(&command),
        Command::Audit(command) => evidence::audit(&database, &keys, &command),
        Command::Key(command) => evidence::key(&database, &keys, &command),
        Command::Check(options) => check::run(&options),
        Command::Verify(options) => std::panic::catch_unwind(|| verify::run(&options))
            .unwrap_or_else(|_| Err(Failure::internal("the comparison could not be finished"))),
        Command::Import(options) => transfer::import(&options),
        Command::Export(options) => transfer::export(&options),
        Command::Compose(options) => compose::run(&options),
        Command::Push(options) => push::run(&options),
        Command::Pull(options) => pull::run(&options),
        Command::Run(options) => run::run(&options),
        Command::Status(options) => status::run(&options),
        Command::Completions(options) => completions::run(&options),
        Command::Draft(options) => draft::run(&options),
        Command::Child { role } => match role {
            Role::Document => reading::serve(),
            Role::Workbook => crate::transfer::serve(),
            Role::Starlark => crate::rules::serve(),
        }
        .map_err(Failure::internal),
        Command::Eval(options) => eval::run(&options),
    };
    log.flush();
    let (code, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Checks) => return ExitCode::from(1),
        Err(Failure::BadInput(message)) => (2, message),
        Err(Failure::Internal(message)) => (3, message),
    };
    eprintln!("countersign: {}", printable(&message));
    ExitCode::from(code)
}

const CLOSING_TIME: std::time::Duration = std::time::Duration::from_secs(2);

fn run_async(command: impl Future<Output = Outcome>) -> Outcome {
    let runtime = tokio::runtime::Runtime::new().map_err(Failure::internal)?;
    let outcome = runtime.block_on(command);
    // Dropping it would wait for a long check whose result nobody wants any more.
    runtime.shutdown_timeout(CLOSING_TIME);
    outcome
}

fn with_service(database: &str, command: impl AsyncFnOnce(&Service) -> Outcome) -> Outcome {
    run_async(async {
        let service = Service::open(database).await?;
        let outcome = command(&service).await;
        // A request that was cut off may still hold a connection.
        let _ = tokio::time::timeout(CLOSING_TIME, service.close()).await;
        outcome
    })
}

/// A mistyped address must not become a new, empty database that passes every check and lists nobody.
fn with_records(
    database: &str,
    keys: &std::path::Path,
    command: impl AsyncFnOnce(&Service) -> Outcome,
) -> Outcome {
    run_async(async {
        let service = Service::open_existing(database).await?.with_keys(keys);
        let outcome = command(&service).await;
        service.close().await;
        outcome
    })
}

/// Prints a line. A reader that has gone away, such as `head`, is no fault.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{}", printable(&line.to_string()));
}
