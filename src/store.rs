//! All SQL, in one text for SQLite and Postgres.
//!
//! Reads are methods of [`Conn`] and writes are methods of [`Tx`], so nothing is written outside a
//! transaction. Permissions and audit records are the service's job.

pub mod access;
pub mod audit;
pub mod batches;
mod columns;
pub mod draftings;
pub mod drafts;
pub mod events;
pub mod gauges;
pub mod idempotency;
mod inspection;
pub mod interviews;
pub mod jobs;
pub mod keys;
pub mod notes;
mod query;
pub mod reviews;
pub mod run_search;
pub mod runs;
pub mod sequences;
pub mod settings;
pub mod sign_offs;
pub mod snapshot;
pub mod sources;
pub mod watches;
pub mod webhooks;

use std::ops::{Deref, DerefMut};
use std::str::FromStr;
use std::time::Duration;

use sqlx::migrate::Migrator;
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{PgPool, Postgres, Sqlite, SqlitePool, Transaction};

pub use columns::Json;
use query::sql;

static MIGRATIONS: Migrator = sqlx::migrate!();

/// How long a request waits for a connection or a lock before it gets 503.
const PATIENCE: Duration = Duration::from_secs(15);

/// A stricter default level would freeze the snapshot before the lock was won. The wait for the
/// lock is [`PATIENCE`]. A server that freezes or drops off the network never closes its
/// connection, so Postgres is told to take the lock back from one that has gone quiet.
const POSTGRES_BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '15s'; SET LOCAL idle_in_transaction_session_timeout = '25s'";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Postgres refuses NUL in text, so it is refused for both databases.
    #[error("text cannot hold a NUL character")]
    Nul,
    #[error("the database is unavailable: {0}")]
    Unavailable(sqlx::Error),
    #[error(transparent)]
    Query(sqlx::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let passing = match &error {
            sqlx::Error::Io(_)
            | sqlx::Error::Tls(_)
            | sqlx::Error::PoolTimedOut
            | sqlx::Error::PoolClosed => true,
            sqlx::Error::Database(fault) => {
                fault.code().is_some_and(|code| is_passing_fault(&code))
            }
            _ => false,
        };
        if passing {
            Self::Unavailable(error)
        } else {
            Self::Query(error)
        }
    }
}

/// Postgres gives five-character states; SQLite gives numbers whose low byte is the main code.
fn is_passing_fault(code: &str) -> bool {
    const CONNECTION_RESOURCES_SHUTDOWN_AND_IO: [&str; 4] = ["08", "53", "57", "58"];
    const BUSY_LOCKED_IO_FULL_AND_CANNOT_OPEN: [u32; 5] = [5, 6, 10, 13, 14];
    const LOCK_AND_IDLE_TIMEOUTS: [&str; 2] = ["55P03", "25P03"];
    if code.len() == 5 {
        (CONNECTION_RESOURCES_SHUTDOWN_AND_IO.iter())
            .chain(&LOCK_AND_IDLE_TIMEOUTS)
            .any(|class| code.starts_with(class))
    } else {
        code.parse::<u32>()
            .is_ok_and(|code| BUSY_LOCKED_IO_FULL_AND_CANNOT_OPEN.contains(&(code & 0xff)))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the database must be sqlite:PATH or postgres://…")]
    UnknownScheme,
    #[error("an in-memory database would lose every sign-off on exit; give sqlite:PATH")]
    InMemory,
    #[error("this is not a Countersign database: {0}")]
    Missing(String),
    #[error(
        "the database belongs to another version of Countersign; `countersign serve` brings an older one up to date"
    )]
    Outdated,
    #[error("cannot open the database: {0}")]
    Connect(#[from] sqlx::Error),
    #[error("cannot migrate the database: {0}")]
    Migrate(#[from] sqlx::migrate::MigrateError),
}

#[derive(Debug, Clone)]
pub enum Store {
    /// SQLite takes one writer at a time, so writers queue here rather than poll its lock.
    Sqlite {
        readers: SqlitePool,
        writer: SqlitePool,
    },
    Postgres(PgPool),
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(url: &str) -> Result<Self, OpenError> {
        match url.split_once(':') {
            Some(("sqlite", path)) if is_in_memory(path) => Err(OpenError::InMemory),
            Some(("sqlite", _)) => Self::open_sqlite(url).await,
            Some(("postgres" | "postgresql", _)) => Self::open_postgres(url).await,
            _ => Err(OpenError::UnknownScheme),
        }
    }

    async fn open_sqlite(url: &str) -> Result<Self, OpenError> {
        let options = SqliteConnectOptions::from_str(url)?
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            // An answer that was sent must survive a power cut.
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(PATIENCE);
        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                .acquire_timeout(PATIENCE)
                // A connection to a file cannot drop while it is idle.
                .test_before_acquire(false)
        };
        let writer = pool(1).connect_with(options.clone()).await?;
        MIGRATIONS.run(&writer).await?;
        Ok(Self::Sqlite {
            readers: pool(8).connect_lazy_with(options),
            writer,
        })
    }

    async fn open_postgres(url: &str) -> Result<Self, OpenError> {
        let options = PgConnectOptions::from_str(url)?;
        // A pool would retry a refused connection until it timed out, and hide the cause.
        let mut first = sqlx::ConnectOptions::connect(&options).await?;
        MIGRATIONS.run(&mut first).await?;
        sqlx::Connection::close(first).await?;
        Ok(Self::Postgres(
            PgPoolOptions::new()
                .max_connections(16)
                .acquire_timeout(PATIENCE)
                .connect_lazy_with(options),
        ))
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite { readers, writer } => {
                readers.close().await;
                writer.close().await;
            }
            Self::Postgres(pool) => pool.close().await,
        }
    }

    /// INVARIANT: a task holds one connection at a time, or a busy pool would deadlock.
    pub async fn read(&self) -> Result<Conn> {
        Ok(Conn(match self {
            Self::Sqlite { readers, .. } => Link::Sqlite(readers.acquire().await?),
            Self::Postgres(pool) => Link::Postgres(pool.acquire().await?),
        }))
    }

    /// Begins a change. Changes take turns across all servers, so what one reads stays true until
    /// it commits, and the audit chain cannot fork.
    pub async fn write(&self) -> Result<Tx> {
        self.begin("SELECT pg_advisory_xact_lock(7361726)").await
    }

    /// Begins recording a run. Runs may overlap each other, but never a change: none commits after
    /// a revocation that it did not see.
    pub async fn write_run(&self) -> Result<Tx> {
        self.begin("SELECT pg_advisory_xact_lock_shared(7361726)")
            .await
    }

    async fn begin(&self, postgres_lock: &'static str) -> Result<Tx> {
        match self {
            Self::Sqlite { writer, .. } => Ok(Tx(Conn(Link::SqliteTx(
                writer.begin_with("BEGIN IMMEDIATE").await?,
            )))),
            Self::Postgres(pool) => {
                let begun = pool.begin_with(POSTGRES_BEGIN).await?;
                let mut tx = Tx(Conn(Link::PostgresTx(begun)));
                sql(postgres_lock).execute(&mut tx).await?;
                Ok(tx)
            }
        }
    }
}

/// SQLite's own refusal names neither the file nor the cause.
fn require_file(options: &SqliteConnectOptions) -> Result<(), OpenError> {
    let path = options.get_filename();
    match path.is_file() {
        true => Ok(()),
        false => Err(OpenError::Missing(format!(
            "there is no file {}",
            path.display()
        ))),
    }
}

fn is_in_memory(sqlite_path: &str) -> bool {
    sqlite_path.is_empty()
        || sqlite_path.contains(":memory:")
        || sqlite_path.contains("mode=memory")
}

/// A connection for reading.
pub struct Conn(Link);

enum Link {
    Sqlite(PoolConnection<Sqlite>),
    SqliteTx(Transaction<'static, Sqlite>),
    Postgres(PoolConnection<Postgres>),
    PostgresTx(Transaction<'static, Postgres>),
}

impl Conn {
    pub async fn ping(&mut self) -> Result<()> {
        sql("SELECT 1").execute(self).await.map(drop)
    }
}

/// A transaction. Dropping it undoes everything that it wrote.
pub struct Tx(Conn);

impl Tx {
    pub async fn commit(self) -> Result<()> {
        match self.0.0 {
            Link::SqliteTx(tx) => tx.commit().await?,
            Link::PostgresTx(tx) => tx.commit().await?,
            Link::Sqlite(_) | Link::Postgres(_) => {}
        }
        Ok(())
    }
}

impl Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.0
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.0
    }
}
